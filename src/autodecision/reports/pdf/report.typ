// Sets the JSON of content.py. A string is always shown as it is: nothing here evaluates one.
#let data = json(bytes(sys.inputs.content))
#let ink(name) = rgb(data.colours.at(name))
#let quotations = if data.report == none { (:) } else { data.report.quotations }

#set document(title: data.name, date: none)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink("text"), ligatures: false)
#set par(leading: 0.55em, spacing: 0.85em)
#set page(paper: "a4", margin: (x: 20mm, top: 17mm, bottom: 19mm))
#let footer(words) = context {
  set text(size: 8pt, fill: ink("muted"))
  [#words #h(1fr) #counter(page).display("1 / 1", both: true)]
}
#set list(spacing: 0.75em, marker: text(fill: ink("muted"))[•])
#set enum(spacing: 0.75em)
#show heading: set text(size: 11pt)
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading.where(level: 1): it => block(
  width: 100%, above: 22pt, below: 10pt, sticky: true,
  inset: (top: 8pt), stroke: (top: 0.5pt + ink("text")),
  text(size: 15pt, weight: "regular", it.body),
)
#if "attached" in data {
  pdf.attach("text.md", bytes(data.attached), mime-type: "text/markdown", description: "The whole text")
}

#let eyebrow(words) = text(
  size: 8pt, weight: "bold", tracking: 0.08em, fill: ink("accent"), upper(words),
)
#let tag(name) = {
  let quoted = name in quotations
  let shown = text(size: 7.5pt, weight: "regular", fill: ink(if quoted { "accent" } else { "muted" }), "[" + name + "]")
  if quoted { link(label("quotation-" + name), shown) } else { shown }
}
#let marks(numbers) = super(typographic: false, size: 0.65em, text(
  weight: "regular", fill: ink("muted"),
  numbers.map(number => link(label("note-" + str(number)), str(number))).join(","),
))
#let small(words) = {
  set text(size: 8pt, fill: ink("muted"))
  par(words)
}
#let phrase(pieces) = [#for piece in pieces {
  if piece.type == "bold" { strong(piece.text) }
  else if piece.type == "marks" { marks(piece.numbers) }
  else if piece.type == "tag" { tag(piece.text) }
  else if piece.type == "link" { link(piece.url, text(fill: ink("accent"), piece.text)) }
  else { text(piece.text) }
}]
#let pip(on) = box(inset: (left: 3pt), circle(
  radius: 3.4pt, stroke: 0.6pt + ink("accent"), fill: if on { ink("accent") },
))

#let setters = (
  heading: it => heading(level: it.level, it.text),
  prose: it => par(phrase(it.text)),
  lead-in: it => block(sticky: true, par(phrase(it.text))),
  byline: it => par(text(size: 9pt, fill: ink("muted"), phrase(it.text))),
  notice: it => block(width: 100%, inset: 7pt, fill: ink("caution"), text(size: 9.5pt, phrase(it.text))),
  bullets: it => (if it.numbered { enum } else { list })(tight: false, ..it.items.map(phrase)),
  terms: it => block(above: 12pt, grid(
    columns: (auto, 1fr), column-gutter: 5mm, row-gutter: 9pt,
    ..it.rows.map(((name, words)) => (text(size: 9.5pt, strong(name)), phrase(words))).flatten(),
  )),
  table: it => {
    set text(size: it.size * 1pt)
    table(
      columns: it.shares.map(share => share * 1fr),
      inset: (left: 0pt, right: 7pt, y: 5.5pt),
      stroke: (_, y) => (bottom: 0.5pt + ink(if y == 0 { "muted" } else { "rule" })),
      table.header(..it.columns.map(name => table.cell(
        align: bottom, text(size: 0.9em, weight: "bold", fill: ink("muted"), phrase(name)),
      ))),
      ..it.cells.map(cell => table.cell(breakable: it.long, phrase(cell))),
    )
  },
  small: it => small(phrase(it.text)),
  lead: it => block(
    width: 100%, above: 10pt, below: 10pt, inset: 11pt,
    fill: ink("wash"), stroke: (top: 1.4pt + ink("accent")),
    { show strong: set text(size: 12pt); phrase(it.text) },
  ),
  paper-table: it => {
    set text(size: 9.5pt, number-width: "tabular")
    block(above: 9pt, below: 10pt, breakable: it.long, table(
      columns: it.shares.map(share => share * 1fr),
      align: it.figures.map(is-figure => if is-figure { right } else { left }),
      inset: (x, _) => (left: if x == 0 { 0pt } else { 5pt }, right: 5pt, y: 4pt),
      stroke: (_, y) => (bottom: 0.5pt + ink(if y == 0 { "muted" } else { "rule" })),
      table.header(..it.columns.zip(it.figures).map(((name, is-figure)) => table.cell(
        align: bottom + if is-figure { right } else { left }, strong(phrase(name)),
      ))),
      ..it.cells.map(cell => if cell.breach {
        table.cell(fill: ink("blush"), text(fill: ink("breach"), phrase(cell.text)))
      } else { phrase(cell.text) }),
    ))
  },
  chart: it => context {
    let drawn = image.with(bytes(it.svg), format: "svg", alt: it.title)
    let height = measure(drawn(width: 170mm)).height
    let whole = block(breakable: false, width: 100%, above: 16pt, below: 14pt, align(left, {
      block(below: 6pt, strong(it.title))
      block(below: 7pt, text(size: 9pt, fill: ink("muted"), phrase(it.caption)))
      drawn(height: calc.min(height, 215mm))
    }))
    // A tall one floats, so that text fills the page on which it finds no room.
    if height > 110mm { place(auto, float: true, whole) } else { whole }
  },
  headline: it => block(
    width: 100%, above: 14pt, below: 10pt, inset: 12pt,
    fill: ink("wash"), stroke: (top: 1.6pt + ink("accent")),
    grid(columns: (7fr, 3fr), column-gutter: 18pt, {
      set par(spacing: 10pt)
      par(eyebrow(it.label))
      par(leading: 0.5em, text(size: if it.long { 11.5pt } else { 15pt }, phrase(it.action)))
      par(phrase(it.reasoning))
    }, {
      set par(spacing: 10pt)
      par(eyebrow("Confidence"))
      par(text(size: 13pt, weight: "bold", it.confidence) + h(3pt) + it.pips.map(pip).join())
      par(text(size: 9pt, fill: ink("muted"), phrase(it.limits)))
    }),
  ),
  end-of-page-one: _ => {
    [#metadata(none)<summary-end>]
    context if locate(<summary-end>).page() == locate(<report>).page() { pagebreak(weak: true) }
  },
)

#let set-nodes(nodes) = for node in nodes { setters.at(node.type)(node) }

#let set-paper(paper, roomy) = {
  set text(size: if roomy { 10.5pt } else { 10pt })
  set par(leading: if roomy { 0.56em } else { 0.5em }, spacing: if roomy { 0.95em } else { 0.8em })
  block(below: 8pt, eyebrow(paper.byline))
  block(below: 11pt, par(leading: 0.4em, text(
    size: if paper.title.len() > 70 { 15pt } else { 19pt }, paper.title,
  )))
  // The box says what the first heading would, so that one is only a bookmark.
  let first = paper.nodes.position(node => node.type == "heading")
  for (index, node) in paper.nodes.enumerate() {
    if node.type == "heading" {
      show heading: it => if index == first { place(hide(it.body)) } else {
        block(above: 15pt, below: 7.5pt, sticky: true, text(size: 11.5pt, fill: ink("accent"), it.body))
      }
      heading(node.text)
    } else { setters.at(node.type)(node) }
  }
  if paper.basis.len() + paper.footnotes.len() > 0 {
    block(width: 100%, above: 11pt, inset: (top: 6pt), stroke: (top: 0.5pt + ink("rule")), {
      set-nodes(paper.basis)
      grid(columns: (auto, 1fr) * 2, column-gutter: (4pt, 12pt, 4pt), row-gutter: 4pt,
        ..paper.footnotes.map(note => (
          small[#text(str(note.number))#label("note-" + str(note.number))], small(phrase(note.source)),
        )).flatten(),
      )
    })
  }
}

// A paper that would run over two pages is set a little tighter.
#if data.paper != none {
  context {
    let roomy = measure(set-paper(data.paper, true), width: 166mm).height < 490mm
    let margin = if roomy { (x: 22mm, top: 18mm, bottom: 20mm) } else { (x: 18mm, top: 14mm, bottom: 17mm) }
    page(margin: margin, footer: footer(data.paper.byline), set-paper(data.paper, roomy))
  }
}

#if data.report != none {
  let report = data.report
  set page(footer: footer(report.kind))
  if report.kind != "" { block(below: 8pt, eyebrow(report.kind)) }
  [#metadata(none)<report>]
  block(below: 12pt, par(leading: 0.4em, text(
    size: if report.long { 16pt } else { 22pt }, phrase(report.title),
  )))
  set-nodes(report.nodes)

  if quotations.len() > 0 { heading("Quotations") }
  for (name, quotation) in quotations {
    set text(size: 9.5pt)
    grid(columns: (12mm, 1fr), [#strong(name)#label("quotation-" + name)], {
      quotation.words
      linebreak()
      if quotation.working != "" {
        text(font: "DejaVu Sans Mono", size: 7.5pt, quotation.working)
        linebreak()
      }
      text(size: 8pt, fill: ink("muted"), quotation.source)
      if quotation.flaw != "" { text(size: 8pt, fill: ink("harm"), " · Unverified: " + quotation.flaw) }
    })
  }
}
