"""Reads Markdown as GitHub's dialect, with a parser that is not ours."""

from markdown_it import MarkdownIt

ZERO_WIDTH_SPACE = "\u200b"


class Markdown:
    """`tables` are lists of rows by heading. `markup` is every kind of token that was found."""

    def __init__(self, source):
        self.source = source
        self.paragraphs, self.tables, self.codes, self.markup = [], [], [], set()
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
        for before, token in zip([None, *tokens], tokens, strict=False):
            self.markup.add(token.type.removesuffix("_open").removesuffix("_close"))
            if token.type == "table_open":
                self.tables.append([])
                headings = []
            elif token.type == "tr_open" and headings:
                self.tables[-1].append({})
            elif token.type == "inline":
                text = self._text_of(token)
                if before.type == "th_open":
                    headings.append(text)
                elif before.type == "td_open":
                    row = self.tables[-1][-1]
                    row[headings[len(row)]] = text
                elif before.type == "paragraph_open":
                    self.paragraphs.append(text)
        self.paragraph = self.paragraphs[0]

    def _text_of(self, token):
        for child in token.children:
            self.markup.add(child.type.removesuffix("_open").removesuffix("_close"))
            self.codes += [child.content] if child.type == "code_inline" else []
        return "".join(child.content for child in token.children).replace(ZERO_WIDTH_SPACE, "")

    def table(self, heading):
        """The first with that column."""
        return next(table for table in self.tables if heading in table[0])

    @property
    def values(self):
        """Of the table of titles and values."""
        return dict(row.values() for row in self.table("Value"))
