"""What people see of a workspace: reports, timelines and exports."""
