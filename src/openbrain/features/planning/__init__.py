"""What is to be done: tasks, projects and action items."""
