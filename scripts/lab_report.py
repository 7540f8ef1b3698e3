"""The lab's checks: each is printed as it is made, and all are saved in one file."""

from __future__ import annotations

import datetime
import json
import os
from pathlib import Path

from memctl import __version__


class Report:
    def __init__(self) -> None:
        self.checks: list[dict[str, object]] = []
        self._private: list[str] = []
        self.hide(str(Path.home()), os.environ.get("BOB_API_KEY", ""))

    @property
    def passed(self) -> bool:
        return all(check["passed"] for check in self.checks)

    def hide(self, *texts: str) -> None:
        """Keep these paths or keys out of all evidence from now on."""
        self._private += [text for text in texts if text not in ("", "/")]
        self._private.sort(key=len, reverse=True)  # one path may contain another

    def check(self, name: str, passed: bool, evidence: str) -> None:
        """Note whether a claim holds, and print it with the output that it was judged by."""
        for text in self._private:
            evidence = evidence.replace(text, "...")
        self.checks.append({"name": name, "passed": passed, "evidence": evidence.strip()})
        verdict = "ok" if passed else "FAILED"
        print(f"  {verdict:6} {name}")
        for line in evidence.splitlines():
            print(f"         {line}")

    def save(self, folder: Path, mode: str) -> Path:
        today = datetime.date.today().isoformat()
        content = {
            "date": today,
            "mode": mode,
            "memctl": __version__,
            "passed": self.passed,
            "checks": self.checks,
        }
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"validated-{today}.json"
        path.write_text(json.dumps(content, indent=2) + "\n")
        return path
