"""The book's page on the package: signatures and docstrings, as Markdown."""

import inspect
import re
from annotationlib import Format
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any

from IPython.display import Markdown, display

import partialout

from ..scenarios import Scenario

MAX_SIGNATURE_WIDTH = 70  # a longer signature gets a line for each argument
SECTIONS = {"Args:": "Arguments", "Attributes:": "Attributes", "Returns:": "Returns"}


def document(name: str) -> None:
    """Show the entry for a name in the package, such as "fit" or "scenarios.Normal"."""
    display(Markdown(format_entry(name)))


def format_entry(name: str) -> str:
    value = attrgetter(name)(partialout)
    if isinstance(value, Scenario):
        return format_scenario(value)
    parts = [format_docstring(value)]
    if inspect.isfunction(value) or is_dataclass(value):  # other classes are made by a function
        parts.insert(0, f"```python\n{format_signature(f'po.{name}', value)}\n```")
    if inspect.isclass(value):
        parts += format_members(value)
    return "\n\n".join(parts)


def format_signature(name: str, function: Any, max_width: float = MAX_SIGNATURE_WIDTH) -> str:
    """Return the call syntax of `function`, without annotations or self."""
    arguments: list[str] = []
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters
    for parameter in parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in arguments:
            arguments.append("*")
        if parameter.name != "self":
            arguments.append(str(parameter.replace(annotation=parameter.empty)).replace("'", '"'))
    if len(line := f"{name}({', '.join(arguments)})") <= max_width:
        return line
    return "\n".join([f"{name}(", *(f"    {argument}," for argument in arguments), ")"])


def format_docstring(value: Any) -> str:
    """Return the Google-style docstring of `value` as Markdown."""
    text = re.sub(r"https?://\S*\w", r"<\g<0>>", inspect.getdoc(value) or "")
    return "\n\n".join(map(format_paragraph, text.split("\n\n")))


def format_paragraph(text: str) -> str:
    heading, _, body = text.partition("\n")
    if heading == "Example:":
        code = re.sub(r"^ *(>>>|\.\.\.) ", "", body, flags=re.MULTILINE)
        return f"*Example:*\n\n```python\n{code}\n```"
    if heading not in SECTIONS:
        return text
    if heading == "Returns:":
        return f"*{SECTIONS[heading]}:* {' '.join(body.split())}"
    items = [" ".join(item.split()).partition(": ") for item in re.split(r"\n(?= {4}\S)", body)]
    lines = [f"- `{name}`: {description}" for name, _, description in items]
    return "\n".join([f"*{SECTIONS[heading]}:*", "", *lines])


def format_members(cls: type) -> list[str]:
    """Return a paragraph for each public property and method of `cls`, in source order."""
    paragraphs = []
    source = inspect.getsource(cls)
    for name in re.findall(r"^    def ([a-z]\w*)", source, re.MULTILINE):
        member = getattr(cls, name)
        usage = (
            name if isinstance(member, property) else format_signature(name, member, float("inf"))
        )
        paragraphs.append(f"**`.{usage}`** {format_docstring(member)}".strip())
    return paragraphs


def format_scenario(scenario: Scenario) -> str:
    lines = ["| variable | distribution | effect on y | in the model |", "| --- " * 4 + "|"]
    for name, variable in scenario.variables.items():
        included = "no" if variable.omitted else "yes"
        lines.append(
            f"| {name} | {variable.distribution} | {variable._format_effect(name)} | {included} |"
        )
    summary = f"A sample has {scenario.n:,} rows, and the noise is N(0, {scenario.noise:g}²)."
    return "\n".join([summary, "", *lines])
