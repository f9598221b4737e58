"""Reading PDF, Word, PowerPoint, HTML, EPUB, email and markdown files, each into markdown."""
