"""The commands that define macros and environments, and what each defines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from derivations.reading.latex.arguments import Parameter, Pending, words_of
from derivations.reading.latex.environments import DISPLAYS
from derivations.reading.latex.tokens import Token, tokenise
from derivations.reading.latex.vocabulary import DROPPED, MATRICES, SILENT, commands


class Macro(NamedTuple):
    body: list[Token]
    parameters: tuple[Parameter, ...] = ()
    prefix: str = ""
    """A token that must come before the first argument."""
    sized: bool = False
    r"""A star or a `[\big]` may follow the name, and changes nothing."""


Table: TypeAlias = dict[str, Macro]
r"""An environment has two entries, such as `\begin{box}` and `\end{box}`."""


class Definer(NamedTuple):
    read: Callable[[str, Pending, Table], Mapping[str, Macro | None]]
    """Reads what follows the name. It gives None for a macro that we cannot expand."""
    arguments: int | None
    r"""How many it takes, with the name. None for `\def`, whose parameters run up to a brace."""


_LAYOUT_COMMANDS = SILENT | DROPPED | {r"\label", r"\tag"}
_BUILT_IN_ENVIRONMENTS = frozenset({*DISPLAYS, *MATRICES, "cases"})


def define(definer: str, source: Pending, table: Table) -> list[str]:
    """Carry out the definition that follows `definer`, and return the names that it defines."""
    source.skip("*")
    name = "".join(words_of(source.argument()))
    defined: list[str] = []
    for key, macro in DEFINERS[definer].read(name, source, table).items():
        if not key.startswith("\\") or (key in table and definer.lower().startswith(r"\provide")):
            continue
        if macro is None:
            table.pop(key, None)
        elif not _is_restyled(key, macro):
            table[key] = macro
        defined.append(key)
    return defined


def _is_restyled(name: str, macro: Macro) -> bool:
    r"""A journal's style redefines `\small` or `\label` with TeX's internals, and they still mean nothing."""
    return name in _LAYOUT_COMMANDS and any("@" in token[0] for token in macro.body)


def _alias(name: str, source: Pending, table: Table) -> Table:
    source.skip("=")
    target = source.argument()
    return {name: table.get(target[0][0], Macro(target)) if target else Macro([])}


def _operator(name: str, source: Pending, table: Table) -> Table:
    return {name: Macro([*tokenise(r"\operatorname{"), *source.argument(), *tokenise("}")])}


def _plain(name: str, source: Pending, table: Table) -> Table:
    pattern = words_of(_numbered(source.until("{")))
    ends = [word if word[0] != "#" else "" for word in pattern] + [""]
    parameters = tuple(Parameter(closer=ends[n + 1]) for n, word in enumerate(pattern) if word[0] == "#")
    return {name: Macro(_numbered(source.until("}")), parameters, prefix=ends[0])}


def _paired(has_body: bool, has_affixes: bool, name: str, source: Pending, table: Table) -> Table:
    parameters = _counted(source) if has_body else (Parameter(),)
    before = source.argument() if has_affixes else []
    left, right = [*tokenise(r"\left"), *source.argument()], [*tokenise(r"\right"), *source.argument()]
    after = source.argument() if has_affixes else []
    inside = source.argument() if has_body else tokenise("#1")
    return {name: Macro(_numbered([*before, *left, *inside, *right, *after]), parameters, sized=True)}


Signature: TypeAlias = Callable[[Pending], tuple[Parameter, ...] | None]


def _command(signature: Signature, name: str, source: Pending, table: Table) -> dict[str, Macro | None]:
    parameters, body = signature(source), _numbered(source.argument())
    return {name: None if parameters is None else Macro(body, parameters)}


def _environment(signature: Signature, name: str, source: Pending, table: Table) -> Table:
    parameters, opening, closing = signature(source), source.argument(), source.argument()
    return {} if parameters is None else _halves(name, parameters, opening, closing)


def _collecting_environment(name: str, source: Pending, table: Table) -> Table:
    parameters, code = _counted(source), source.argument()
    if r"\BODY" not in words_of(code):
        return {}
    body = words_of(code).index(r"\BODY")
    return _halves(name, parameters, code[:body], code[body + 1 :])


def _halves(
    name: str, parameters: tuple[Parameter, ...], opening: list[Token], closing: list[Token]
) -> Table:
    if name.rstrip("*") in _BUILT_IN_ENVIRONMENTS:
        return {}
    return {rf"\begin{{{name}}}": Macro(_numbered(opening), parameters), rf"\end{{{name}}}": Macro(closing)}


def _counted(source: Pending) -> tuple[Parameter, ...]:
    """LaTeX's `[2][default]`."""
    count, default = "".join(words_of(source.option() or [])), source.option()
    parameters = (Parameter(),) * (int(count) if len(count) == 1 and count in "123456789" else 0)
    return parameters if default is None else (Parameter("[", "]", words_of(default)), *parameters[1:])


def _specified(source: Pending) -> tuple[Parameter, ...] | None:
    """xparse's `{s O{2} m}`, unless it has a type that we do not know."""
    specification = Pending(source.argument())
    parameters: list[Parameter] = []
    while specification:
        letter = specification.token()[0]
        match letter.lower():
            case "+" | "!":
                continue
            case "m":
                parameter = Parameter()
            case "s":
                parameter = Parameter("*")
            case "o":
                parameter = Parameter("[", "]")
            case "g":
                parameter = Parameter("{", "}")
            case "d" | "r":
                opener, closer = ("".join(words_of(specification.argument())) for _ in range(2))
                parameter = Parameter(opener, closer)
            case _:
                return None
        if letter.isupper():
            parameter = parameter._replace(default=words_of(specification.argument()))
        parameters.append(parameter)
    return tuple(parameters)


def _numbered(tokens: list[Token]) -> list[Token]:
    """Join each `#` to its digit."""
    joined: list[Token] = []
    for token in tokens:
        if joined and joined[-1][0] == "#" and token[0].isdigit():
            joined[-1] = ("#" + token[0], *joined[-1][1:])
        else:
            joined.append(token)
    return joined


def _xparse(*kinds: str) -> Iterable[str]:
    return (rf"\{verb}{kind}" for verb in ("New", "Renew", "Provide", "Declare") for kind in kinds)


DEFINERS: dict[str, Definer] = {
    **dict.fromkeys(commands("def gdef edef xdef"), Definer(_plain, None)),
    **dict.fromkeys(commands("let NewCommandCopy RenewCommandCopy"), Definer(_alias, 2)),
    **dict.fromkeys(
        commands("newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd"),
        Definer(partial(_command, _counted), 2),
    ),
    **dict.fromkeys(
        _xparse("DocumentCommand", "ExpandableDocumentCommand"), Definer(partial(_command, _specified), 3)
    ),
    **dict.fromkeys(commands("newenvironment renewenvironment"), Definer(partial(_environment, _counted), 3)),
    **dict.fromkeys(_xparse("DocumentEnvironment"), Definer(partial(_environment, _specified), 4)),
    **dict.fromkeys(commands("NewEnviron RenewEnviron"), Definer(_collecting_environment, 2)),
    r"\DeclareMathOperator": Definer(_operator, 2),
    r"\DeclarePairedDelimiter": Definer(partial(_paired, False, False), 3),
    r"\DeclarePairedDelimiterX": Definer(partial(_paired, True, False), 4),
    r"\DeclarePairedDelimiterXPP": Definer(partial(_paired, True, True), 6),
}
