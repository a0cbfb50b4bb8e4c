"""The stages in order, each a public function and a command of the same name.

Each returns a summary that is plain JSON, and raises `KgbuildError` for what its user can fix.
Libraries load inside the stage that needs them, so that the others start quickly.
"""
