"""A report's tables as one workbook: a sheet each, after one that says what they are."""

from collections.abc import Sequence
from io import BytesIO

import pandas as pd

from prsight.exports import file_stem
from prsight.report.contents import Section

_LONGEST_NAME = 31  # Excel's limit


def workbook(sections: Sequence[Section]) -> bytes:
    sheets, contents = {}, []
    for number, section in enumerate(sections, start=1):
        panel, scope = section.panel, section.scope
        for kind, table in ((file_stem(section.title), panel.table), ("curves", panel.curves)):
            if table is not None:
                name = f"{number} {kind}"[:_LONGEST_NAME]
                sheets[name] = scope.marked(table)
                contents.append(
                    (name, section.title, scope.context, panel.answer, panel.caption, panel.footnote)
                )
    listing = pd.DataFrame(contents, columns=["Sheet", "Title", "Choices", "Answer", "Caption", "Notes"])
    file = BytesIO()
    with pd.ExcelWriter(file, "xlsxwriter", engine_kwargs={"options": {"in_memory": True}}) as writer:
        for name, table in {"Contents": listing, **sheets}.items():
            sheet = writer.book.add_worksheet(name)
            # Text stays text, however much it looks like a formula or a link.
            sheet.add_write_handler(str, lambda into, *cell: into.write_string(*cell) if cell[2] else 0)
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.autofit(400)
    return file.getvalue()
