"""Prompt files, and the messages that they make."""

import re
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.json_lines import first_problem

_SLOT = "$concept"
# What could end a triplet or pass for a chat template's token.
_MARKUP = re.compile(r"[\[\]<>|`\x00-\x1f]")


class _Example(BaseModel):
    """One with no reply is part of the prompt's own text, and is named to catch its echoes."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    concept: str
    reply: str = ""


class Prompt(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    name: str
    instructions: str = ""
    question: str
    max_tokens: PositiveInt = 256
    examples: tuple[_Example, ...] = ()

    @classmethod
    def load(cls, path: files.StrPath | None = None) -> "Prompt":
        """A TOML file like prompts/triplets.toml, or plain text that holds `$concept`."""
        file = Path(path) if path else files.resource("prompts/triplets.toml")
        with files.reading(file) as stream:
            text = stream.read().replace("\r\n", "\n")
        try:
            is_toml = files.plain_name(file).suffix == ".toml"
            fields = tomllib.loads(text) if is_toml else {"question": text.strip()}
            prompt = cls(**{"name": files.plain_name(file).stem, **fields})
        except (tomllib.TOMLDecodeError, ValidationError) as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise KgbuildError(f"{file}: {problem}. See prompts/triplets.toml.") from None
        if _SLOT not in prompt.question:
            raise KgbuildError(f"{file}: put {_SLOT} in the question, where the name should go.")
        return prompt

    @property
    def id(self) -> str:
        return f"{self.name}@{files.digest(self.messages(_SLOT), self.max_tokens)[:8]}"

    def messages(self, concept: str) -> list[dict[str, str]]:
        """No system turn, since OpenChat drops it."""
        turns = []
        for example in self.examples:
            if example.reply:
                turns += [
                    self._ask(example.concept),
                    {"role": "assistant", "content": example.reply},
                ]
        turns.append(self._ask(concept))
        turns[0]["content"] = f"{self.instructions.strip()}\n\n{turns[0]['content']}".lstrip()
        return turns

    def _ask(self, concept: str) -> dict[str, str]:
        name = " ".join(_MARKUP.sub(" ", concept).split())
        return {"role": "user", "content": self.question.replace(_SLOT, name)}
