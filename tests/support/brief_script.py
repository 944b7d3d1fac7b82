"""The script of the sample briefs: a fictional company, and words that no model run produced."""

# ruff: noqa: E501
# fmt: off

QUESTION = "Should we cut pricing by 20%?"
PERSONAS = [
    ("optimist", "Growth Optimist", "Revenue and share"),
    ("pessimist", "Risk Pessimist", "Keeping capital"),
    ("competitor", "Competitor Strategist", "How the market answers"),
    ("regulator", "Regulator/Constraint", "Lasting viability"),
    ("customer", "Customer Advocate", "Adoption and retention"),
]
SOURCES = [
    ({"id": "metrics", "kind": "document", "title": "metrics.md", "place": "lines 1–4"},
     "A fictional company. Annual recurring revenue is $4.2M. Gross margin is 80%. Of deals lost last quarter, 31% named price as the reason."),
    ({"id": "survey", "kind": "search", "title": "A fictional survey of price cuts", "url": "https://example.org/price-cuts", "published": "2026-01-15"},
     "In this fictional survey, 45% of price cuts were matched by a rival within six months. The median gain in volume was 18%."),
]
FACTS = [
    ("D1", 0, "Annual recurring revenue is $4.2M", "Annual recurring revenue is $4.2M", None),
    ("D2", 0, "Gross margin is 80%", "Gross margin is 80%", None),
    ("D3", 0, "Price was the reason for 31% of lost deals", "31% named price as the reason", None),
    ("G1", 1, "Rivals matched 45% of price cuts within six months", "45% of price cuts were matched by a rival within six months", None),
    ("G2", 1, "The median gain in volume was 81%", "The median gain in volume was 18%", "81% is not in its quotation"),
]
SLATE = {
    "hypotheses": [
        {"hypothesis_id": "H1", "title": "Keep today's prices", "description": "Change nothing, and compete on the product.", "origin": "doing-nothing", "assumptions": ["price_loses_deals"],
         "expected_effects": [{"effect_id": "margin_holds", "description": "Gross margin holds at its present level"}]},
        {"hypothesis_id": "H2", "title": "Cut all prices by 20%", "description": "One list price for new and existing customers.", "assumptions": ["volume_responds", "rivals_hold"],
         "expected_effects": [{"effect_id": "more_signups", "description": "New sign-ups rise by a fifth or more"}, {"effect_id": "base_revenue_falls", "description": "Revenue from existing customers falls at renewal"}]},
        {"hypothesis_id": "H3", "title": "Add a cheaper starter plan", "description": "A limited plan for small teams; other prices stay.", "assumptions": ["few_downgrade", "price_loses_deals"],
         "expected_effects": [{"effect_id": "small_teams_join", "description": "Small teams that were lost on price sign up"}]},
    ],
    "assumptions": [
        {"assumption_id": "price_loses_deals", "text": "Price is why small teams walk away", "sources": ["D3"]},
        {"assumption_id": "volume_responds", "text": "Volume rises enough to make up for a lower price"},
        {"assumption_id": "rivals_hold", "text": "Rivals do not match a cut", "sources": ["G1"]},
        {"assumption_id": "few_downgrade", "text": "Few existing customers move to a cheaper plan"},
    ],
}
SOON, YEAR, LATER, _ = "0-3 months", "3-12 months", "1-3 years", None
# A second-order effect follows from the row above it. The votes are in the order of PERSONAS.
EFFECTS = [
    ("H1", 1, "margin_holds", "Gross margin holds at its present level", "good", "medium", YEAR, "price_loses_deals", (85, 90, 80, 90, 85)),
    ("H1", 2, "roadmap_funded", "The roadmap stays funded without new capital", "good", "small", LATER, "price_loses_deals", (60, 75, _, 70, _)),
    ("H1", 1, "deals_keep_slipping", "Small deals keep going to cheaper rivals", "bad", "medium", YEAR, "price_loses_deals", (80, 60, 75, _, 80)),
    ("H1", 2, "rival_moves_up", "A low-end rival grows into larger accounts", "bad", "large", LATER, "price_loses_deals", (_, _, 40, _, _)),
    ("H2", 1, "more_signups", "New sign-ups rise by a fifth or more", "good", "large", YEAR, "volume_responds", (75, 30, 45, 50, 65)),
    ("H2", 2, "support_strained", "Support queues lengthen", "bad", "small", YEAR, "volume_responds", (40, 50, _, _, 55)),
    ("H2", 1, "base_revenue_falls", "Revenue from existing customers falls at renewal", "bad", "large", YEAR, "volume_responds", (90, 95, 95, 90, 90)),
    ("H2", 2, "hiring_paused", "Hiring is paused to save cash", "bad", "medium", YEAR, "volume_responds", (_, 60, _, 45, _)),
    ("H2", 1, "price_war", "The main rival matches the cut", "bad", "large", SOON, "rivals_hold", (35, 60, 70, _, _)),
    ("H2", 2, "hard_to_reverse", "Buyers refuse a later return to the old level", "bad", "large", LATER, "rivals_hold", (_, 70, 65, _, _)),
    ("H3", 1, "small_teams_join", "Small teams that were lost on price sign up", "good", "large", YEAR, "price_loses_deals", (80, 60, 70, 65, 80)),
    ("H3", 2, "upgrades_follow", "Starter accounts upgrade as they grow", "good", "medium", LATER, "price_loses_deals", (60, 30, _, _, 50)),
    ("H3", 1, "some_downgrade", "More than a tenth of existing accounts downgrade", "bad", "medium", YEAR, "few_downgrade", (15, 50, 30, _, 25)),
    ("H3", 2, "limits_resented", "Tighter limits on the plan annoy loyal users", "bad", "small", YEAR, "few_downgrade", (_, _, _, _, 35)),
    ("H3", 1, "billing_work", "Billing changes delay the launch by a month", "bad", "small", SOON, "few_downgrade", (30, 55, _, 45, _)),
    ("H3", 2, "contracts_reopened", "Best-price clauses reopen two large contracts", "bad", "medium", YEAR, "few_downgrade", (_, _, _, 20, _)),
    ("H3", 2, "sales_distracted", "The sales team spends its time on tiny deals", "bad", "small", YEAR, "price_loses_deals", (_, 30, _, _, _)),
]
RANKINGS = [
    ("H3 H2 H1", "A starter plan opens the low end and keeps the base's revenue."),
    ("H1 H3 H2", "Both changes give up sure revenue for unproven volume."),
    ("H3 H1 H2", "A rival can match a cut overnight, and a new plan only slowly."),
    ("H3 H1 H2", "A new plan can be withdrawn; a general cut cannot."),
    ("H3 H2 H1", "Small teams want less product for less money."),
]
_ORDER = ["competitor", "pessimist", "customer", "regulator", "optimist"]
REVIEW = {
    "letters": dict(zip("ABCDE", _ORDER, strict=True)), "ballot": {"given": list("ABCDE"), "spoiled": False}, "ranking": _ORDER,
    "assessments": [
        {"persona": "competitor", "strength": "It alone follows the rival's answer to its second move.", "flaw": "It takes the rival to be rational."},
        {"persona": "optimist", "strength": "It sees the upgrade path.", "flaw": "It assumes the volume that it sets out to show."},
    ],
}
CRITIQUE = {
    "flaws": ["Reasons that buyers give for a lost deal are taken at face value."],
    "blind_spots": ["Nobody costed the support of many small accounts."],
    "key_disagreement": "Whether a lower price brings enough new customers to pay for itself.",
}


def _scenario(id, hypothesis, title, description, early_sign, probability, severity):
    return {"scenario_id": id, "hypothesis_id": hypothesis, "title": title, "description": description, "early_sign": early_sign, "probability": probability, "severity": severity}


ADVERSARY = {
    "attacked": ["H1", "H2", "H3"],
    "worst_cases": [
        _scenario("worst_case_slow_decline", "H1", "Slow decline", "The low end is lost, and the next generation of large accounts with it.", "The win rate falls two quarters running", 0.2, "MEDIUM"),
        _scenario("worst_case_matched_cut", "H2", "Matched cut", "The rival matches, volume stays flat, and the revenue is gone for good.", "The rival changes its pricing page", 0.3, "HIGH"),
        _scenario("worst_case_mass_downgrade", "H3", "Mass downgrade", "Mid-sized accounts find that the starter plan is enough, and move down at renewal.", "Existing accounts ask about the new plan", 0.15, "HIGH"),
    ],
    "black_swans": [_scenario("black_swan_bundled", "H3", "Bundled for free", "A platform vendor adds the same function at no charge.", "A preview at the vendor's conference", 0.05, "HIGH")],
    "irrational_actors": [_scenario("irrational_actor_below_cost", "H2", "A rival sells below cost", "A newly funded rival undercuts every quote.", "A large funding round", 0.1, "MEDIUM")],
}
SENSITIVITY = {"assumptions": [
    {"assumption_id": "few_downgrade", "sensitivity": "HIGH", "fragility": "MEDIUM", "boundary": "More than 15% of accounts downgrade in a year", "leader_if_false": "H1", "flips_leader": True},
    {"assumption_id": "price_loses_deals", "sensitivity": "MEDIUM", "fragility": "LOW", "boundary": "Lost buyers decline a cheaper offer", "leader_if_false": "H3", "flips_leader": False},
]}
DECISION_MODEL = {
    "name": "Change in gross profit over the next year", "unit": "$", "draws": 4000,
    "inputs": {
        "revenue": {"value": 4_200_000, "unit": "$", "about": "Annual recurring revenue", "source": "D1"},
        "margin": {"value": 0.8, "unit": "share", "about": "Gross margin", "source": "D2"},
        "volume_gain": {"estimate": {"p10": 0.05, "p50": 0.18, "p90": 0.4}, "unit": "share", "about": "Gain in volume after a general cut"},
        "starter_revenue": {"estimate": {"p10": 180_000, "p50": 420_000, "p90": 800_000, "min": 0}, "unit": "$", "about": "New revenue from the starter plan"},
        "downgrades": {"estimate": {"p10": 0.03, "p50": 0.08, "p90": 0.2, "min": 0, "max": 1}, "unit": "share", "about": "Share of accounts that downgrade"},
    },
    "options": {"H1": "0", "H2": "revenue * ((margin - 0.2) * (1 + volume_gain) - margin)", "H3": "starter_revenue * margin - revenue * downgrades * 0.5"},
    "labels": {each["hypothesis_id"]: each["title"] for each in SLATE["hypotheses"]},
}
WRITER = {
    "reasoning": "It reaches the {D3.1} of lost deals that name price, without giving up revenue from customers who already pay. Unlike a general cut, it can be withdrawn.",
    "hypothesis": "H3",
    "action": "Do not cut prices; offer a limited starter plan to new customers for one quarter",
    "departure": "",
    "deepest_disagreement": "Whether a general cut would bring enough sign-ups: the seats range from {H2.more_signups.lowest} to {H2.more_signups.highest}.",
    "dominant_risk": "Existing accounts move down to the cheaper plan at renewal.",
    "depends_on": ["few_downgrade", "price_loses_deals"],
    "monitor": ["Requests from existing accounts to change plan", "The win rate among small teams"],
    "pre_mortem": "The limits were too generous. Mid-sized accounts downgraded, and the small teams that joined never grew.",
    "review_trigger": "Downgrades cost more in a month than the starter plan brings in.",
    "timeline": [
        {"when": "Weeks 1–3", "action": "Offer the plan by hand to recently lost buyers", "depends_on": "The list of lost deals", "decision_point": "Build it or drop it", "kill_criteria": "Most of them still decline"},
        {"when": "Months 2–4", "action": "Open the plan to new customers only", "depends_on": "Billing changes", "decision_point": "Open it to everyone or not", "kill_criteria": "Sales of the full plan fall"},
    ],
    "confidence_reasoning": "The demand is documented; the rate of downgrades is a guess.",
    "confidence": "HIGH",
}
