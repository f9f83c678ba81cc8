"""Stores what transformers renders for each template, or that it fails.

With no arguments it writes cases.json, from the templates here. To compare others, such as llama.cpp's:

    python generate.py /tmp/cases.json path/to/*.jinja
    go test .. -run TestMatchesJinja -cases /tmp/cases.json
"""

import json
import sys
from pathlib import Path
from typing import Any

from transformers.utils.chat_template_utils import _compile_jinja_template

HERE = Path(__file__).parent
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "weather",
            "description": "Tells <the> weather, in °C.",
            "parameters": {
                "type": "object",
                "properties": {"city": {"type": "string", "description": "Where"}},
                "required": ["city"],
            },
        },
    }
]
CONVERSATIONS: list[tuple[list[tuple[str, str]], dict[str, Any]]] = [
    ([("user", "Hi")], {}),
    (
        [
            ("system", " Be brief.\n"),
            ("user", "größe {{ 1 + 1 }} {% if"),
            ("assistant", "<think>\nhm\n</think>\n\nYes "),
            ("user", ""),
        ],
        {},
    ),
    ([("user", "a"), ("assistant", "<think>x</think>b")], {"add_generation_prompt": False}),
    ([("user", "a"), ("user", "b")], {"enable_thinking": False}),
    ([("user", "Rain?")], {"tools": TOOLS}),
]


def case(name: str, source: str, conversations: list[tuple[list[tuple[str, str]], dict[str, Any]]]) -> dict[str, Any]:
    runs = []
    for turns, extra in conversations:
        messages = [{"role": role, "content": content} for role, content in turns]
        variables = {"bos_token": "<s>", "eos_token": "</s>", "add_generation_prompt": True, "tools": None, "documents": None}
        try:
            want = _compile_jinja_template(source).render(messages=messages, **(variables | extra))
        except Exception:
            want = None
        runs.append({"messages": messages, "extra": extra, "want": want})
    return {"name": name, "source": source, "runs": runs}


def main() -> None:
    output = Path(sys.argv[1]) if sys.argv[1:] else HERE / "cases.json"
    paths = [Path(name) for name in sys.argv[2:]] or sorted(HERE.glob("*.jinja"))
    cases = [case(path.stem, path.read_text(), CONVERSATIONS) for path in paths]
    for line in (HERE / "snippets.txt").read_text().splitlines():
        cases.append(case(line, line.replace("⏎", "\n"), CONVERSATIONS[:1]))
    output.write_text("[\n" + ",\n".join(json.dumps(c, ensure_ascii=False) for c in cases) + "\n]\n")


main()
