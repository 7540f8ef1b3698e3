"""The hook that keeps an agent's own tools from writing to the store."""

import json
import shutil

import pytest
from conftest import memctl
from hypothesis import given
from hypothesis import strategies as st

from memctl.hooks import guard
from memctl.hooks.call import Call
from memctl.hooks.stores import Blocked

RECORD = "memory/users/ana/a.md"
BLOCKED = f"""\
echo x > {RECORD}
echo x>>{RECORD}
echo x 2> memory/log
printf x | tee -a {RECORD}
sed -i 's/a/b/' {RECORD}
sed -i '' -e 's/a/b/' {RECORD}
perl -pi -e 's/a/b/' {RECORD}
cp notes.md memory/users/ana/
cp -t memory/users/ana notes.md
cp -r /elsewhere/memory .
cp {RECORD} /tmp/copy
mv {RECORD} b.md
mv memory elsewhere
rm -rf memory
rm -rf ./mem*
rm -rf ../project
rm memory/users/{{ana,ben}}/a.md
cd memory/users && echo x > ana/b.md
cd memory; cd users/ana; rm a.md
cd src && touch ../memory/b.md
true && sudo -u me env A=1 rm {RECORD}
(cd memory && rm config.yaml)
D=memory/users; echo x > "$D/ana/b.md"
echo x > "$PWD"/{RECORD}
echo x > $(pwd)/{RECORD}
echo x > 'mem'"ory"/users/b.md
echo x > link/b.md
bash -lc 'echo x > {RECORD}'
echo "$(cat {RECORD})"
echo `cat {RECORD}`
dd if=notes.md of={RECORD}
python3 -c "open('{RECORD}', 'w').write('x')"
cat {RECORD}
head -n 3 memory/users/*/*.md
sort < {RECORD}
grep -r zone memory
cd memory && rg zone
for f in memory/users/ana/*.md; do cat "$f"; done
find memory -name '*.md' -delete
find memory/users -type f -exec cat {{}} +
find memory -type f | xargs cat
git clean -fdx
git stash --all
find . -name '*.md' -delete
git rm -r memory/shared
git checkout -- {RECORD}
git show HEAD:{RECORD}
memctl put b --if-version new --file {RECORD}
memctl review approve 3f9c2a71d0be
memctl review --user ana approve 3f9c2a71d0be
python -m memctl purge a --yes
uv run memctl space grant team ben --write
memctl review run --reviewer=cat
memctl sync --remote somewhere
memctl rollup log --summarizer 'sh -c id'
memctl rollup log --keep --help --summarizer=id
FLAGS='--summarizer id'; memctl rollup log $FLAGS
find . -name x -exec true {{}} ';' -exec rm {RECORD} ';'
export D=memory/users; rm $D/ana/a.md
""".splitlines()
BLOCKED += """\
git clean -ffdx -enode_modules
git clean -fdX -e memory
cd src && .venv/bin/memctl list --all-users
""".splitlines()
BLOCKED += [
    f"cat > {RECORD} <<EOF\nx\nEOF",
    f"cat <<EOF > notes.md\nx\nEOF\nrm {RECORD}",
    f"cat <<EOF\n$(cat {RECORD})\nEOF",
    f"sh <<'EOF'\nrm {RECORD}\nEOF",
    f"python3 - <<'EOF'\nopen('{RECORD}', 'w')\nEOF",
    f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {RECORD}\n+x\n*** End Patch\nEOF",
]
ALLOWED = f"""\
memctl put --body 'a > memory/b' --if-version new --path a
memctl remember "never rm -rf memory/users; memctl purge is for people"
memctl put a --body --remote
memctl review
memctl review reject 3f9c2a71d0be
memctl space list
memctl purge --help
memctl list --root memory > listing.txt 2>&1
git status
git add memory/shared
git commit -m "Tidy {RECORD} > later" memory/shared
git checkout -b memory/faster-index
git checkout memory
git clean -fd
git clean -ndx
git clean -fdx -e memory
git clean -fdx src
git rm -r --cached memory/users
grep -r memory src
grep -rn zone .
grep -r --exclude-dir memory zone .
rg memory
ls -la memory/users/ana
ls memory/users | wc -l
ls memory | grep users
find . -name '*.pyc' -delete
find memory -name '*.md'
cat memory/config.yaml
echo x > memory.md
echo x > src/memory/cache.py
echo {RECORD} # > {RECORD}
sed -i 's/memory/store/' src/memory/cache.py
rm -rf src/memory memory-old
rm -f *.pyc
rm *
head *
git stash -u
cp notes.md .
(cd memory && ls); echo x > b.md
cd memory && cd .. && touch b.md
cd memory && git status && make test
pytest -k memory
npm run memory
D=memory true; touch $D/a.md
echo "unclosed
""".splitlines()
ALLOWED += [
    f"cat > notes.md <<'EOF'\nrm {RECORD}\n$(cat {RECORD}) > memory/x\nEOF",
    f"git commit -m \"$(cat <<'EOF'\nDon't cat {RECORD} (ever)\nEOF\n)\"",
]


@pytest.fixture
def workspace(store, project):
    store.put("a", "one", if_version="new")
    (project / "src/memory").mkdir(parents=True)
    (project / "link").symlink_to("memory/users/ana")
    return project


def shell_call(command, **more):
    return {"tool_name": "execute_command", "tool_input": {"command": command, **more}}


def is_blocked(payload, wiring="1"):
    try:
        guard.check(Call("guard", {"wiring": wiring}, payload))
    except Blocked as refusal:
        assert "memctl" in str(refusal)
        return True
    return False


@pytest.mark.parametrize("wiring", ["1", "2"])
def test_shell_commands(workspace, wiring):
    shutil.rmtree(workspace / "memory/users/.git", ignore_errors=True)  # as in an older store
    assert [command for command in BLOCKED if not is_blocked(shell_call(command), wiring)] == []
    assert [command for command in ALLOWED if is_blocked(shell_call(command), wiring)] == []
    assert is_blocked(shell_call("rm a.md", cwd="memory/users/ana"))


@pytest.mark.parametrize("keys", [("tool_name", "tool_input"), ("tool", "input")])
@pytest.mark.parametrize("tool", ["write_file", "apply_diff", "insert_content", "read_file"])
def test_file_tools_in_both_spellings(workspace, keys, tool):
    def call(path):
        return {"cwd": str(workspace / "src"), keys[0]: tool, keys[1]: {"path": path}}

    inside = [f"../{RECORD}", str(workspace / RECORD), "../link/new.md", "..\\memory\\users\\b.md"]
    assert all(is_blocked(call(path)) for path in inside)
    assert not any(is_blocked(call(path)) for path in ("memory/cache.py", "../memory.md", ""))


def test_the_process_blocks_with_status_2_and_the_command_to_use(workspace):
    blocked = memctl("hook", "guard", stdin={"tool": "read_file", "input": {"path": RECORD}})
    assert (blocked.status, blocked.out) == (2, "")
    assert "`memctl read a.md`" in blocked.err
    allowed = memctl("hook", "guard", "--harness", "bob", stdin=shell_call("ls"))
    assert (allowed.status, allowed.out, allowed.err) == (0, "", "")


def test_the_guard_fails_closed_on_payloads_but_not_on_its_own_flags(workspace):
    for payload in ("{", "[]", "[" * 100_000, " " * (17 << 20)):
        result = memctl("hook", "guard", stdin=payload)
        assert result.status == 2
        assert result.err
    assert memctl("hook", "guard", "--harnes", "bob", stdin=shell_call("ls")).status == 1


PIECES = [
    *"ab '\"`$(){}<>|&;\\\n#*~=-,[",
    "<<",
    "cd ",
    "rm ",
    "git ",
    "find ",
    "sh -c ",
    "cp ",
    "for ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_script_gets_a_verdict_and_cannot_hide_an_earlier_write(store, script):
    is_blocked(shell_call(script))
    assert is_blocked(shell_call(f"echo x > {RECORD}\n{script}"))


POWERSHELL_BLOCKED = r"""Remove-Item -Recurse -Force memory
remove-item -LiteralPath .\memory -r
Remove-Item notes.md, memory\users\ana\a.md
Set-Content memory\users\ana\a.md x
Set-Content -Value x -Path:"memory\users\ana\a.md"
'x' | Out-File -Encoding utf8 memory\users\ana\b.md
Add-Content -Pat memory\users\ana\a.md x
New-Item -Path memory\users\ana -Name b.md -ItemType File
Get-Content memory\users\ana\a.md -Raw
Select-String zone memory\users\ana\*.md
Copy-Item -Destination memory\users\ana notes.md
Move-Item memory elsewhere
Rename-Item memory -NewName old
Get-ChildItem memory\users\ana | Remove-Item
Set-Location memory\users; Remove-Item ana\a.md
$d = 'memory\users'; Remove-Item "$d\ana\a.md"
""".splitlines()
POWERSHELL_ALLOWED = r"""Get-ChildItem memory\users
Test-Path memory\users\ana\a.md
Remove-Item -Recurse src\memory
Remove-Item -Recurse memory -WhatIf
Set-Content notes.md memory\users\ana\a.md
Select-String -Pattern memory -Path src\*.py
Get-Content memory\config.yaml
Write-Output 'Remove-Item -Recurse memory' # Remove-Item -Recurse memory
""".splitlines()


@pytest.mark.parametrize("tool", ["PowerShell", "Bash"])
def test_powershells_cmdlets_whatever_the_tool_is_called(workspace, tool):
    def blocks(command):
        return is_blocked({"tool_name": tool, "tool_input": {"command": command}})

    assert [command for command in POWERSHELL_BLOCKED if not blocks(command)] == []
    assert [command for command in POWERSHELL_ALLOWED if blocks(command)] == []


def test_powershells_own_syntax(workspace):
    def blocks(command):
        return is_blocked({"tool_name": "PowerShell", "tool_input": {"command": command}}, "2")

    assert blocks(r"if ($true) { ri memory\users\ana\a.md }")
    assert blocks(r"echo x > memory\users\ana\a.md")
    assert blocks(r"[IO.File]::WriteAllText('memory\users\ana\a.md', 'x')")
    assert blocks(r"cmd /c rd /s /q memory")
    assert blocks("$env:memctl_user = 'ben'; memctl list")
    assert not blocks('memctl remember "Line one`nline two" 2> $null')
    assert not blocks("@'\nRemove-Item -Recurse memory\n'@ | Set-Content clean.ps1")
    assert is_blocked(shell_call("pwsh -Command 'Remove-Item -Recurse memory'"))
    assert not is_blocked(shell_call("cat > a.ps1 <<'EOF'\nRemove-Item -Recurse memory\nEOF"))


def test_git_may_sweep_ignored_files_once_users_is_a_repository(workspace):
    (workspace / "memory/users/.git").mkdir(exist_ok=True)
    for command in ("git clean -fdx", "git clean -fdX", "git stash --all"):
        assert not is_blocked(shell_call(command), "2")
        assert is_blocked(shell_call(command), "1")
    for command in (
        "git clean -ffdx",
        "git clean -f -d -X --force",
        "git clean -fdx memory/users/ana",
        "git -C memory/users clean -fdx",
        "cd memory/users/ana && git stash --all",
    ):
        assert is_blocked(shell_call(command), "2")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_payload_is_read_in_any_unicode_encoding(workspace, encoding):
    payload = json.dumps(shell_call(f"rm {RECORD} # é"), ensure_ascii=False)
    assert "Direct changes" in memctl("hook", "guard", stdin=payload.encode(encoding)).err
    assert "not a JSON" in memctl("hook", "guard", stdin=f"{payload} x".encode(encoding)).err
