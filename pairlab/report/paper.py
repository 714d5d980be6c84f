"""The files for a paper that are no table or figure: the methods, and a document that shows them all."""

from collections.abc import Sequence

from pairlab.report.figures.canvas import WIDTH
from pairlab.report.latex import latex_text
from pairlab.report.sections import Section
from pairlab.report.tables import markdown_text
from pairlab.wording import Json

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\raggedright
\begin{document}"""


def paper_files(summary: Json, sections: Sequence[Section]) -> dict[str, bytes]:
    if not (methods := summary["methods"]):
        return {}
    lines = [PREAMBLE, rf"\section*{{{latex_text(summary['title'])}}}", r"\input{methods}"]
    for section in sections:
        for table in section.tables:
            lines += [_caption(table.title, table.caption), rf"\input{{tables/{table.name}}}"]
        for image in section.images:
            width = r"\linewidth" if image.wide else f"{WIDTH}in"
            at_most = rf"width={width},totalheight=0.8\textheight,keepaspectratio"
            lines.append(_caption(image.title, image.caption))
            lines.append(rf"\includegraphics[{at_most}]{{figures/{image.name}.pdf}}")
    texts = {
        "methods.md": markdown_text(methods),
        "methods.tex": latex_text(methods),
        "overview.tex": "\n".join([*lines, r"\end{document}"]),
    }
    return {name: f"{text}\n".encode() for name, text in texts.items()}


def _caption(title: str, caption: str) -> str:
    return f"\n\\subsection*{{{latex_text(title)}}}\n{latex_text(caption)}\\par\\nopagebreak\\smallskip"
