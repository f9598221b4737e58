"""One memory's life: saving, reading, changing, linking, undoing and erasing it."""
