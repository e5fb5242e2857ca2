"""`lipsdk doctor`: what works on this machine, and how to mend what does not."""

import json
import sys
from dataclasses import asdict

import click

import lipsdk
from lipsdk.cli import options
from lipsdk.cli.terminal import printable


@click.command()
@options.as_json
def command(as_json: bool) -> None:
    """Check the runtime, the cameras and the paths.

    A missing camera, display or voice is a warning: files can be read without.
    """
    findings = list(lipsdk.diagnose())
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "checks": [asdict(finding) for finding in findings]}))
    else:
        for finding in findings:
            print(f"{finding.status:9}{finding.name:10}{printable(finding.detail)}")
    sys.exit(0 if healthy else 1)
