"""Handing each line of a transcript to the reader for its client."""

import json

from openbrain.base.transcripts.transcript import Transcript

# They are most of a file's bytes, and hold nothing that is read.
_NOT_WORTH_PARSING = (b'{"type":"api-request', b'{"type":"file-history', b'{"type":"call-started')


def read_line(transcript: Transcript, line: bytes) -> bool:
    """Read one line. Returns False for a last line that is still being written."""
    transcript.line += 1
    if line.endswith(b"\n") and (line.startswith(_NOT_WORTH_PARSING) or not line.strip()):
        return True
    try:
        record = json.loads(line.decode(errors="replace").lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        if not line.endswith(b"\n"):
            transcript.line -= 1
            return False
        transcript.damaged_lines += line.lstrip().startswith(b"{")
        return True
    try:
        if "payload" in record:
            from openbrain.base.transcripts.codex import read_record
        else:
            from openbrain.base.transcripts.claude import read_record
        read_record(transcript, record)
    except (TypeError, LookupError, AttributeError, ValueError, RecursionError):
        pass  # It has a form that is not known.
    return True
