"""The real `brain` command, in a process of its own."""

import json
import subprocess
import sys


class Cli:
    command = (sys.executable, "-m", "openbrain")

    def run(self, *arguments, stdin=b"", cwd=None):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=cwd,
            timeout=240,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def __call__(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
