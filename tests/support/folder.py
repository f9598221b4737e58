"""A folder of notes to read and write by hand."""


class Folder:
    """A vault, as its owner's editor sees it."""

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    def __setitem__(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def __getitem__(self, path):
        return (self.root / path).read_bytes().decode()

    def __contains__(self, path):
        return (self.root / path).exists()

    def snapshot(self):
        files = (each for each in self.root.rglob("*") if ".git" not in each.parts)
        return {str(e.relative_to(self.root)): e.read_bytes() for e in files if e.is_file()}
