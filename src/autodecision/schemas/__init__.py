"""Pydantic models for all that is sent, stored or signalled. No I/O and no clock.

The requests and all that `Client` returns are here by name; their parts are in the submodules.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autodecision.schemas.ask import FollowUp, FollowUpAnswer
    from autodecision.schemas.autonomy import ContractChange, DefaultsChange, Steered
    from autodecision.schemas.backtest import Backtest, BacktestReport, OutsideReport
    from autodecision.schemas.batch import Batch, BatchRow
    from autodecision.schemas.brief import Brief
    from autodecision.schemas.challenge import Challenge, ChallengeResult
    from autodecision.schemas.checking import Explanation, Verification
    from autodecision.schemas.compare import Compare, Comparison
    from autodecision.schemas.consensus import Consensus, ConsensusResult
    from autodecision.schemas.contract import Contract
    from autodecision.schemas.debate import Debate, DebateResult
    from autodecision.schemas.decision_model import DecisionModel
    from autodecision.schemas.deletion import Deletion
    from autodecision.schemas.documents import Document
    from autodecision.schemas.gates import Answer, Corrections, Decision, Gate
    from autodecision.schemas.journal import (
        Alert,
        AssumptionRecord,
        Calibration,
        DueItem,
        JournalEntry,
        Transfer,
    )
    from autodecision.schemas.loop.requests import Decide, Plan, Quick
    from autodecision.schemas.model_results import Evaluation
    from autodecision.schemas.paper import Paper
    from autodecision.schemas.people import (
        Invite,
        Invited,
        Participant,
        PersonsAnswer,
        Questionnaire,
        Receipt,
    )
    from autodecision.schemas.publishing import Publication
    from autodecision.schemas.rendering import Rendered, RenderedFile
    from autodecision.schemas.requests import Preview, Request
    from autodecision.schemas.review import Proposals
    from autodecision.schemas.revise import Revise, RevisionDiff
    from autodecision.schemas.rights import MonthlySpend, Sharing
    from autodecision.schemas.runs import Progress, Run, RunState
    from autodecision.schemas.schedules import Schedule
    from autodecision.schemas.service import Finding, ServiceStatus, WebApp
    from autodecision.schemas.steps import LogLine
    from autodecision.schemas.tribunal import (
        ReviewedDecision,
        TribunalLog,
        TribunalLogEntry,
        TribunalQuestion,
        TribunalVerdict,
    )

__all__ = [
    "Alert",
    "Answer",
    "AssumptionRecord",
    "Backtest",
    "BacktestReport",
    "Batch",
    "BatchRow",
    "Brief",
    "Calibration",
    "Challenge",
    "ChallengeResult",
    "Compare",
    "Comparison",
    "Consensus",
    "ConsensusResult",
    "Contract",
    "ContractChange",
    "Corrections",
    "Debate",
    "DebateResult",
    "Decide",
    "Decision",
    "DecisionModel",
    "DefaultsChange",
    "Deletion",
    "Document",
    "DueItem",
    "Evaluation",
    "Explanation",
    "Finding",
    "FollowUp",
    "FollowUpAnswer",
    "Gate",
    "Invite",
    "Invited",
    "JournalEntry",
    "LogLine",
    "MonthlySpend",
    "OutsideReport",
    "Paper",
    "Participant",
    "PersonsAnswer",
    "Plan",
    "Preview",
    "Progress",
    "Proposals",
    "Publication",
    "Questionnaire",
    "Quick",
    "Receipt",
    "Rendered",
    "RenderedFile",
    "Request",
    "ReviewedDecision",
    "Revise",
    "RevisionDiff",
    "Run",
    "RunState",
    "Schedule",
    "ServiceStatus",
    "Sharing",
    "Steered",
    "Transfer",
    "TribunalLog",
    "TribunalLogEntry",
    "TribunalQuestion",
    "TribunalVerdict",
    "Verification",
    "WebApp",
]

# Lazy, because a command would otherwise load every protocol's schemas.
_HOMES = {
    "ask": ["FollowUp", "FollowUpAnswer"],
    "autonomy": ["ContractChange", "DefaultsChange", "Steered"],
    "backtest": ["Backtest", "BacktestReport", "OutsideReport"],
    "batch": ["Batch", "BatchRow"],
    "brief": ["Brief"],
    "challenge": ["Challenge", "ChallengeResult"],
    "checking": ["Explanation", "Verification"],
    "compare": ["Compare", "Comparison"],
    "consensus": ["Consensus", "ConsensusResult"],
    "contract": ["Contract"],
    "debate": ["Debate", "DebateResult"],
    "decision_model": ["DecisionModel"],
    "model_results": ["Evaluation"],
    "deletion": ["Deletion"],
    "documents": ["Document"],
    "gates": ["Answer", "Corrections", "Decision", "Gate"],
    "journal": ["Alert", "AssumptionRecord", "Calibration", "DueItem", "JournalEntry", "Transfer"],
    "loop.requests": ["Decide", "Plan", "Quick"],
    "publishing": ["Publication"],
    "rendering": ["Rendered", "RenderedFile"],
    "requests": ["Preview", "Request"],
    "review": ["Proposals"],
    "revise": ["Revise", "RevisionDiff"],
    "paper": ["Paper"],
    "people": ["Invite", "Invited", "Participant", "PersonsAnswer", "Questionnaire", "Receipt"],
    "rights": ["MonthlySpend", "Sharing"],
    "runs": ["Progress", "Run", "RunState"],
    "schedules": ["Schedule"],
    "service": ["Finding", "ServiceStatus", "WebApp"],
    "steps": ["LogLine"],
    "tribunal": [
        "ReviewedDecision",
        "TribunalLog",
        "TribunalLogEntry",
        "TribunalQuestion",
        "TribunalVerdict",
    ],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
