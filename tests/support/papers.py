"""Papers to render. Their text is scripted, on fictional companies; no run wrote it."""

from datetime import date

from autodecision.reports.formats import Manuscript
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure, Origin
from autodecision.schemas.paper import Cell, Footnote, Paper, PaperSection, Passage, Points, Table
from tests.support.briefs import HOSTILE, STARTED, sample_brief

_SOURCES = [
    (
        "D21",
        "lease-offer.pdf",
        "page 1",
        "The rent is $8.25 a foot. This offer ends on 29 January.",
    ),
    ("D22", "loan-amendment.pdf", "page 2", "Leverage shall not exceed 3.00 times EBITDA."),
    ("D23", "accounts.xlsx", "sheet P&L", "Trailing EBITDA | 3,900"),
    ("D24", "logistics-quote.docx", "section 4", "Onboarding is payable on signature."),
    ("D25", "market-report.pdf", "page 3", "Vacancy stands at 8.4%, up from 5.1%."),
]


def paper_facts():
    def origin(title, place, kind="document"):
        return Origin(id=title, kind=kind, title=title, place=place, retrieved=STARTED, sha256="")

    facts = [
        Fact(tag=tag, claim=words, quotation=words, origin=origin(title, place))
        for tag, title, place, words in _SOURCES
    ]
    ebitda = KeyedFigure(key="D23.1", tag="D23", value=3.9e6, shown="$3.9M")
    computed = Fact(
        tag="Q1",
        claim="The most debt that the covenant allows: $11.7M",
        quotation="$11.7M",
        origin=origin("A sum", "computed from D23", "computed"),
        computation=Computation(kind="sum", text="3 * {D23.1}", inputs=[ebitda], rows=[[11.7e6]]),
    )
    return [*facts, computed]


def table(*lines, note=""):
    """Each line is a row with " | " between its cells. A breach starts with "!"."""
    columns, *rows = [[each.strip() for each in line.split(" | ")] for line in lines]
    cells = [[Cell(text=c.lstrip("!"), breach=c.startswith("!")) for c in row] for row in rows]
    return Table(columns=columns, rows=cells, note=note)


def points(*items, numbered=False):
    return Points(items=[Passage(lead=a, text=b) for a, b in items], numbered=numbered)


def section(heading, *blocks):
    parts = [Passage(text=each) if isinstance(each, str) else each for each in blocks]
    return PaperSection(heading=heading, blocks=parts)


def _paper(**fields):
    notes = [(f"{title}, {place}", tag) for tag, title, place, _ in _SOURCES]
    notes += [("Calculated from the documents", "Q1"), ("The decision model", "C3")]
    footnotes = [Footnote(number=n, source=s, tags=[tag]) for n, (s, tag) in enumerate(notes, 1)]
    common = {"run": "sample", "question": "Renew, buy or outsource?", "written": STARTED}
    common |= {"dated": date(2026, 12, 31), "by_writer": True, "option": "H1"}
    return Paper(
        **common | {"confidence": "MEDIUM", "footnotes": footnotes, "facts": paper_facts()} | fields
    )


def warehouse_paper():
    """About 1,200 words, with four tables."""
    return _paper(
        title="The warehouse at 40 Quarry Road: renew, buy or outsource",
        action="Renew the lease for seven years, and sign before 29 January 2027 [D21].",
        reasons="It costs $26.2M [C3] with operations, and no other option keeps both of the bank's"
        " covenants [D22]. A purchase breaks both at closing. Outsourcing takes cash below the"
        " minimum in August and September.",
        opening=[
            table(
                " | Renew | Buy | Outsource",
                "Net cost over seven years | $26.2M [C3] | $22.7M | $26.8M",
                "Present cost at 9%, after tax | $14.0M [C3] | $13.9M | $14.5M",
                "Likely range | $13.4M to $14.9M [C3] | $12.6M to $15.3M | $14.1M to $16.2M",
                "Lowest cash in 2027 (at least $1.5M [D22]) | $2.28M | !-$1.00M: breach"
                " | !$0.91M: breach",
                "Highest leverage in 2027 (at most 3.00x [D22]) | 1.86x | !3.82x: breach | 2.40x",
            ),
            Passage(
                lead="Confidence is medium.",
                text="The covenant results hold across every range that was tried. The three costs"
                " lie close together, and the cash forecast stops in December 2027. In the worst"
                " twentieth of outcomes, renewing has a present cost of $15.4M [C3].",
            ),
        ],
        sections=[
            section(
                "What each option costs",
                table(
                    "July 2027 to June 2034, before tax | Renew | Buy | Outsource",
                    "Rent, mortgage payments or fees | $7.5M [C3] | $5.5M | $25.6M",
                    "Labor and other running costs | $17.9M | $17.9M | –",
                    "The roof, which falls to us as tenant or owner | $0.8M [D21] | $0.8M | –",
                    "Deposit and closing, or the move | – | $3.1M | $1.2M [D24]",
                    "Resale, less the mortgage still owed | – | -$4.6M | –",
                    "Net cost | $26.2M | $22.7M | $26.8M",
                ),
                "Small changes in the assumptions reorder the present costs. A resale at the low"
                " end of today's market adds $0.5M [C3] to buying, and 3% growth a year takes"
                " $1.1M off it."
                " Outsourcing draws level with renewing once our own costs rise by about 5% a"
                " year. Neither change moves a covenant result.",
            ),
            section(
                "Why we cannot buy",
                "Owning would build equity, but the case that was made for it rests on two figures"
                " which the documents contradict.",
                points(
                    (
                        "EBITDA is $3.9M [D23], where the budget has $4.6M.",
                        "The covenant tests the last twelve months, in which earnings fell by"
                        " 9% as the gross margin went from 31.0% to 29.6% [D23].",
                    ),
                    (
                        "The limit is 3.00x.",
                        "The bank's manager recalled 3.50x in an email. The amendment that was"
                        " signed in September governs [D22].",
                    ),
                ),
                "The mortgage of $8.55M lifts debt in June to $14.35M [C3], and the covenant allows"
                " $11.7M [Q1]. Budget earnings would still leave leverage at 3.12x. Deposit and"
                " closing take $3.08M just ahead of the seasonal low, so borrowing less would make"
                " the cash breach worse. The bank has not committed to the loan, and its credit"
                " committee needs six to ten weeks for a waiver [D22]. We have four.",
                table(
                    "Covenant tests in 2027 [D22] | Renew | Buy | Outsource",
                    "Cash in June | $3.50M | !$0.42M: breach | $2.33M",
                    "Cash in August | $2.52M | !-$0.69M: breach | !$1.23M: breach",
                    "Leverage in June | 1.49x | !3.68x: breach | 1.95x",
                    "Leverage in December | 1.45x | !3.25x: breach | 1.95x",
                    note="Cash is shown before any further drawing on the revolver [C3].",
                ),
            ),
            section(
                "Why not outsource",
                "The first year's fees of $3.24M [D24], with the peak surcharge, are a little under"
                " the $3.33M that staying would cost. But onboarding, severance for 38 staff and"
                " repairs on leaving come to $1.17M [Q1]. With the last $500,000 of the revolver"
                " drawn, cash in September is still only about $1.4M, and that assumes the move"
                " is on time.",
                "Signing in January means moving in June to August. Of 140 distributors in a"
                " survey, 41% ran more than two months late [D25], which would put our move in the"
                " October peak. Until then we would pay $90,000 a month to stay, and could be given"
                " 60 days' notice [D21]. Their first invoices were a median 12% over the quote, or"
                " $3.1M across seven years in our case.",
            ),
            section(
                "Risks of renewing",
                points(
                    (
                        "The largest customer.",
                        "It brings 22% of revenue and tenders again in March 2028 [D23]. Its loss"
                        " would remove about $3.0M of gross profit, and without deep cuts would"
                        " break the leverage covenant whichever option we take.",
                    ),
                    (
                        "The roof.",
                        "Paying its $780,000 [D21] by September 2027 would use up all the headroom"
                        " in cash. It should be timed for late 2028, after that year's low.",
                    ),
                    (
                        "Space.",
                        "October filled 92% of the building. If stock grows by 5% a year, we need"
                        " overflow storage for the peak of 2028.",
                    ),
                ),
            ),
            section(
                "What would change the answer",
                points(
                    (
                        "A signed waiver.",
                        "Buying needs a leverage limit of 3.85x and a further $2.5M [C3] of"
                        " committed cash, both in writing before the offer lapses. With those it"
                        " would be as cheap as renewing, though its range is nearly twice as wide.",
                    ),
                    (
                        "Later payment for the move.",
                        "If the provider spread its onboarding fee over the first two years [D24],"
                        " and severance fell after the peak, outsourcing would keep the cash"
                        " minimum. It would still cost $0.5M more than renewing, so the"
                        " recommendation would stand unless wages rose faster than we expect.",
                    ),
                    (
                        "A lease that counts as debt.",
                        "The loan agreement leaves out operating leases [D22]. If the bank reads"
                        " this one otherwise, renewing would break the leverage covenant too, and"
                        " we would have to ask for a shorter term.",
                    ),
                ),
                "The sources disagree in one more place. The operations memo gives 41 warehouse"
                " staff, and the payroll for November lists 38 [D23]. We used the payroll, which is"
                " the later of the two. Three more people would add about $45,000 to severance, and"
                " would deepen the breach that outsourcing causes without changing the order of the"
                " options. Nobody has yet surveyed the roof, so its cost is the landlord's figure.",
            ),
            section(
                "The case against",
                "One of the five advisers would ask the landlord for three more months and use them"
                " to seek a waiver, because owning is $3.5M cheaper before discounting and protects"
                " us from the next rent review. The others doubt that the landlord would wait, or"
                " that the bank would waive two covenants in a year of falling profit. Vacancy has"
                " risen from 5.1% to 8.4% [D25], which favors a tenant who negotiates now.",
            ),
            section(
                "Next steps",
                table(
                    "Action | Owner | By",
                    "Ask for $7.60 a foot, six free months and a roof paid by the landlord [D25]"
                    " | Chief executive | 8 January 2027",
                    "Get the bank's written word that the lease does not count as debt"
                    " | Finance director | 15 January 2027",
                    "Extend the forecast through 2028, with the roof and without the customer"
                    " | Finance director | 15 January 2027",
                ),
                points(
                    (
                        "Authorize management to sign by 22 January.",
                        "The offer will do as it is.",
                    ),
                    (
                        "Keep the right to leave in June 2031,",
                        "which costs $450,000 [D21], and seek the right to sublet.",
                    ),
                    numbered=True,
                ),
            ),
        ],
        basis="Volumes and earnings stay as in the twelve months to November 2026. Our own costs"
        " start at $2.34M and rise by 3% a year; rent rises by 3.5% and fees by 4%. The mortgage is"
        " 75% of the price, at 6.9% over 20 years. The forecast is taken to include today's rent."
        " Tax relief is 25%. Depreciation, selling costs and the cost of leaving in 2034 are left"
        " out.",
    )


def german_paper():
    words = {"Decision paper": "Entscheidungsvorlage", "Recommendation": "Empfehlung"}
    return _paper(
        language="German",
        phrasebook=Phrasebook(translations=words | {"Notes": "Anmerkungen", "Basis": "Grundlage"}),
        title="Lagerhalle: Mietvertragsverlängerung oder Kauf",
        notices=["Das Rechenmodell wurde von keinem zweiten Analysten geprüft."],
        action="Den Mietvertrag für die 11.000 m² bis zum 29. Januar 2027 verlängern [D21].",
        reasons="Nur so bleiben beide Kreditauflagen eingehalten [D22].",
        opening=[
            table(
                " | Verlängern | Kaufen",
                "Gesamtkosten über sieben Jahre | 26,2 Mio. € [C3] | 22,7 Mio. €",
                "Nettoverschuldungsgrad (höchstens 3,00) | 1,86 | !3,82: verletzt",
            )
        ],
        sections=[
            section(
                "Nächste Schritte",
                table(
                    "Maßnahme | Zuständig | Frist",
                    "Grundstücksverkehrsgenehmigung prüfen | Geschäftsführung | 15. Januar 2027",
                ),
            )
        ],
        basis="Mengen und Erträge bleiben auf dem Stand vom November 2026.",
    )


def hostile_paper():
    text = f'#panic("x") {HOSTILE}'
    cells = [[Cell(text=text), Cell(text=text, breach=True)]]
    blocks = [Table(columns=[text, text], rows=cells, note=text), points((text, text))]
    note = Footnote(number=1, source=text, url="javascript:alert(1)", tags=["D21"])
    return _paper(
        title=text,
        notices=[text],
        action=f"{text} [D21]",
        reasons=text,
        sections=[section(text, *blocks)],
        basis=text,
        footnotes=[note],
    )


def manuscript(paper, *, alone=True):
    return Manuscript("sample", "PAPER", "", sample_brief(), paper=paper, paper_only=alone)
