"""Split a shell script into simple commands, well enough to see which files it names.

`shlex` cannot tell a quoted `>` from a redirect, and knows nothing of here-documents or
substitutions. What this reader cannot follow becomes ordinary words.
"""

from __future__ import annotations

import re

# Marks a `$`, `~`, `*`, `?`, `[` or `{` that quoting has made literal.
LITERAL = "\0"
_DEEPEST_HEREDOC = 8
_TOKEN = re.compile(
    r"""(?P<space>[ \t\r]+|\\\n)
      | (?P<redirect>[0-9]{0,2}(?:<<<|<<-?|&>>?|>>|>\||>&|<&|<>|[<>])(?!\())
      | (?P<substitution>\$\(|[<>]\(|`)
      | (?P<operator>&&|\|\||\|&|[;&|()\n])
      | \$?'(?P<single>[^']*)'?
      | (?P<double>")
      | \\(?P<escaped>.?)
      | (?P<plain>[^ \t\r\n;&|()<>'"\\`$]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = r'(?s)"|\$\(|`|\\.?|[^"$`\\]+|\$'  # compiled only if a script needs it


class ShellCommand:
    def __init__(self, *, piped: bool = False) -> None:
        self.words: list[str] = []
        self.redirects: list[tuple[str, str]] = []  # operator, target
        self.stdin: list[str] = []  # from here-documents and here-strings
        self.piped = piped  # reads the output of the command before it
        self.nested: list[list[ShellCommand]] = []  # subshells and substitutions
        self.has_bare_variable = False  # outside quotes, where its value is split into words

    def file_redirects(self) -> list[tuple[str, str]]:
        """Return the redirects that name a file, unlike `2>&1`."""
        return [
            (operator, target)
            for operator, target in self.redirects
            if not (operator.endswith("&") and (target.isdigit() or target == "-"))
        ]


def parse(script: str) -> list[ShellCommand]:
    return _ScriptReader(script.replace(LITERAL, "")).commands(None)


def unquoted(word: str) -> str:
    return word.replace(LITERAL, "")


def _literal(text: str, special: str = "$~*?[{") -> str:
    for char in special:
        text = text.replace(char, LITERAL + char)
    return text


class _ScriptReader:
    def __init__(self, script: str, depth: int = 0) -> None:
        if depth > _DEEPEST_HEREDOC:  # each level reads the text below it again
            raise RecursionError("its here-documents are nested too deeply")
        self.script, self.at, self.depth = script, 0, depth
        self.heredocs: list[tuple[ShellCommand, str, bool]] = []

    def commands(self, closer: str | None) -> list[ShellCommand]:
        found = [ShellCommand()]
        word: list[str] = []
        operator, quoted = "", False
        while True:
            kind, text = self._next_token(closer)
            if word and kind in ("end", "space", "redirect", "operator"):
                self._place(found[-1], operator, "".join(word), quoted)
                word, operator, quoted = [], "", False
            if kind == "end":
                return found
            if kind == "redirect":
                operator = text.lstrip("0123456789")
            elif kind == "operator":
                self._separate(found, text)
            elif kind == "plain" and text[0] == "#" and not word:
                self.at = self._line_end()
            elif kind != "space":
                word.append(self._piece(found[-1], kind, text))
                quoted |= kind != "plain"

    def _next_token(self, closer: str | None) -> tuple[str | None, str]:
        """Return the next token's kind and text. The closer and the script's end are "end"."""
        token = _TOKEN.match(self.script, self.at)
        if token is None:
            return "end", ""
        self.at = token.end()
        kind, text = token.lastgroup, token[token.lastgroup or 0]
        if text == closer and kind in ("operator", "substitution"):
            return "end", text
        return kind, text

    def _separate(self, found: list[ShellCommand], operator: str) -> None:
        if operator == "(":
            found[-1].nested.append(self.commands(")"))
            return
        if operator == "\n":
            self._read_heredocs()
        if found[-1].words or found[-1].redirects or found[-1].nested:
            found.append(ShellCommand(piped=operator in ("|", "|&")))

    def _piece(self, command: ShellCommand, kind: str | None, text: str) -> str:
        if kind == "substitution":
            inner = self.commands("`" if text == "`" else ")")
            command.nested.append(inner)
            if inner[0].words == ["pwd"]:
                return "${PWD}"
            return "${}"
        if kind == "double":
            return self._double_quoted(command)
        if kind != "plain":
            return _literal(text)
        if text == "$":
            command.has_bare_variable = True
        return text

    def _double_quoted(self, command: ShellCommand, closer: str | None = '"') -> str:
        pieces = []
        pattern = re.compile(_IN_QUOTES)
        while token := pattern.match(self.script, self.at):
            self.at, text = token.end(), token[0]
            if text == closer:
                break
            if text in ("$(", "`"):
                pieces.append(self._piece(command, "substitution", text))
            elif text[0] == "\\":
                pieces.append(_literal(text[1:] if text[1:] in '$`"\\' else text))
            else:
                pieces.append(_literal(text, "~*?["))
        return "".join(pieces)

    def _place(self, command: ShellCommand, operator: str, word: str, quoted: bool) -> None:
        if operator == "<<<":
            command.stdin.append(unquoted(word))
        elif operator.startswith("<<"):
            self.heredocs.append((command, unquoted(word), quoted))
        elif operator:
            command.redirects.append((operator, word))
        else:
            command.words.append(word)

    def _line_end(self) -> int:
        end = self.script.find("\n", self.at)
        return len(self.script) if end < 0 else end

    def _read_heredocs(self) -> None:
        for command, delimiter, quoted in self.heredocs:
            lines = []
            while self.at < len(self.script):
                end = self._line_end()
                line, self.at = self.script[self.at : end], end + 1
                if line.lstrip("\t").rstrip("\r") == delimiter:
                    break
                lines.append(line)
            text = "\n".join(lines)
            command.stdin.append(text)
            if not quoted:  # the shell runs the substitutions in it
                _ScriptReader(text, self.depth + 1)._double_quoted(command, None)
        self.heredocs = []
