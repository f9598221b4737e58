"""The commits, pull requests and changes of branch that a shell command's output shows."""

import re

from openbrain.base.transcripts.transcript import Transcript

# Compiled only when a command calls for one, as a hook has no time to spare.
_COMMIT = r"(?m)^(?:Output: )?\[([^\]\n]{1,200}?)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.+)"
_QUIET_COMMIT = (
    r"git commit(?=[^\n]{0,300} (?:-[a-z]{0,3}q|--quiet))[^\n\"']{0,80}-[a-z]{0,3}m "
    r"(?:\"\$\(cat <<'?EOF'?\n(.{1,200})|\"([^\"\n]{1,200})|'([^'\n]{1,200}))"
)
_SWITCHED = r"(?m)^(?:Output: )?Switched to (?:a new )?branch '([^'\n]{1,200})'"
_PULL_REQUEST = r"https?://[^\s\"]{1,200}?/(?:pull|merge_requests)/\d{1,9}"
_READ_AT_MOST = 50_000


def note_command(
    transcript: Transcript, command: str, output: str, *, has_failed: bool = False
) -> None:
    output = output[:_READ_AT_MOST]
    if "git " in command and "Switched to " in output:
        for branch in re.findall(_SWITCHED, output):
            transcript.note_branch(branch)
    if "git " in command and any(word in command for word in ("commit", "cherry-pick", "revert")):
        commits = re.findall(_COMMIT, output)
        for branch, hash, subject in commits:
            transcript.note("commit", subject, hash)
            transcript.note_branch(branch.removeprefix("detached "))
        if not (commits or has_failed):
            for subject in map("".join, re.findall(_QUIET_COMMIT, command[:_READ_AT_MOST])):
                transcript.note("commit", "", subject)
    if "gh pr create" in command or "glab mr create" in command:
        for url in re.findall(_PULL_REQUEST, output):
            transcript.note("pull_request", "", url)
