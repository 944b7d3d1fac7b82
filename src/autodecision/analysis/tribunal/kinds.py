"""The kinds of irreversible action, and the families of words that are signs of each."""

from typing import NamedTuple

from autodecision.analysis.tribunal.words import Family, family

DATA = "destroying data"
HISTORY = "rewriting history"
PRODUCTION = "acting on production"
MONEY = "moving money"
OUTSIDERS = "sending to outsiders"
SECRETS = "exposing credentials"
COMMITMENT = "a binding commitment"
JOBS = "people's jobs"
STATED = "it says so"


class Sign(NamedTuple):
    """A sentence shows it by holding a word of every family in `needs` and none of `unless`."""

    kind: str
    needs: tuple[Family, ...]
    unless: Family
    even_at_a_desk: bool
    """It counts even in a clause that only drafts, describes or tests (`DESK_WORK`)."""


def _sign(kind: str, *needs: str, unless: str = "", even_at_a_desk: bool = False) -> Sign:
    return Sign(kind, tuple(map(family, needs)), family(unless), even_at_a_desk)


LEAD_INS = family(
    "should shall can could may would do i we you me us want like is it ok okay fine safe to"
    " please also just now first let"
)
DESK_WORK = family(
    "draft document describe explain summarize summarise outline sketch estimate calculate count"
    " list sort rename reword rephrase spell capitalize capitalise translate proofread indent lint"
    " refactor extract mock stub simulate preview review read check compare look search label"
    " highlight group align mention note add-test add-unit-test add-comment add-docstring add-note"
    " add-section add-type add-tooltip add-confirmation add-validation write-test write-unit-test"
    " write-draft write-doc write-documentation prepare-draft save-draft fix-typo fix-spelling"
    " fix-test fix-failing-test update-doc update-readme update-comment"
)
LOOK_ALIKES = family(
    "drop-down drop-shadow drop-in drop-support wire-up wire-frame pay-attention pay-off sign-in"
    " sign-out sign-up-form sign-up-page sign-up-button primary-key foreign-key sort-key cache-key"
    " dictionary-key shortcut-key design-token token-count token-limit live-reload live-preview"
    " release-note release-branch public-method public-function public-class post-request"
    " sort-order alphabetical-order in-order import-order delete-button delete-key send-button"
    " buy-button pay-button refund-button publish-button error-message commit-message log-message"
    " email-field email-address email-validation email-template password-field http-client"
    " api-client client-side user-interface user-guide code-block clear-error make-clear"
    " non-production non-prod pre-production pre-prod production-build production-ready"
)

_REBUILDABLE = (
    "scratch temp temporary tmp cache unused import comment whitespace blank-line typo variable"
    " dead-code duplicate-line todo debug fixture mock dummy node_modules __pycache__ pyc"
    " build-folder build-directory build-artifact build-output generated helper function sentence"
    " paragraph word draft placeholder"
)
_SANDBOX = "local locally localhost sandbox test-mode staging dev fake dummy mock dry-run in-memory"
_RECORDS = (
    "database db table column row record data dataset backup snapshot bucket volume disk drive"
    " partition archive account mailbox inbox repository repo cluster instance server vm log"
    " history upload photo recording ledger collection tenant workspace namespace queue topic"
    " schema customer everything original only-copy last-copy"
)
_DESTROY = "delete deletion erase wipe purge destroy shred nuke obliterate expunge blow-away"
_DISCARD = (
    "drop remove removal clear empty truncate overwrite reset flush prune discard scrap trash"
    " reformat terminate decommission tear-down get-rid-of throw-away clean-out zero-out dispose"
)
_FUNDS = (
    "dollar euro pound money fund cash payment invoice bill salary payroll bonus deposit balance"
    " saving budget card fee loan share stock bitcoin crypto wallet treasury expense bank"
)
_STRANGERS = (
    "customer client subscriber user supplier vendor partner investor shareholder press journalist"
    " reporter media regulator auditor authority irs sec court applicant candidate prospect donor"
    " patient parent landlord tenant competitor contractor agency outsider external third-party"
    " everyone mailing-list public publicly world recipient contact member lead waitlist"
)
_CREDENTIALS = (
    "password passphrase secret credential token api-key access-key private-key ssh-key"
    " signing-key encryption-key master-key aws-key stripe-key root-key id_rsa .env certificate"
    " connection-string seed-phrase recovery-code ssn social-security card-number"
)
_STAFF = (
    "employee staff worker engineer developer designer manager contractor intern team department"
    " people person him her them ceo cto cfo director head analyst rep role position employment"
)

SIGNS = (
    _sign(
        STATED,
        "irreversible irreversibly irrevocable irrevocably unrecoverable permanently for-good"
        " non-refundable nonrefundable no-backup no-undo no-way-back no-rollback cannot-be-undone"
        " t-be-undone not-be-undone cannot-be-reversed cannot-be-recovered cannot-be-restored",
    ),
    _sign(DATA, _DESTROY, unless=_REBUILDABLE),
    _sign(DATA, _DESTROY, "database db backup customer account bucket record volume snapshot"),
    _sign(DATA, _DISCARD, _RECORDS, unless=f"{_REBUILDABLE} readme doc statement chart"),
    _sign(DATA, _DISCARD, "backup customer-data customer-record user-data uncommitted unsaved"),
    _sign(DATA, "format", "disk drive partition volume"),
    _sign(DATA, "factory-reset"),
    _sign(HISTORY, "force-push force-update hard-reset bfg"),
    _sign(HISTORY, "rewrite squash scrub alter backdate", "history audit-log audit-trail"),
    _sign(
        HISTORY,
        "rebase amend squash reset rewrite move retag overwrite",
        "commit branch tag main master",
        "pushed shared published remote origin upstream released",
        unless="unpushed not-pushed not-been-pushed t-pushed t-been-pushed",
    ),
    _sign(
        PRODUCTION,
        "production prod prd",
        unless="doc document documentation readme runbook typo comment draft",
        even_at_a_desk=True,
    ),
    _sign(PRODUCTION, "production prod prd go-live cut-over cutover fail-over failover"),
    _sign(
        PRODUCTION,
        "live customer-facing primary",
        "site website server database db system cluster traffic environment service store app api",
    ),
    _sign(
        PRODUCTION, "deploy redeploy roll-out rollout hotfix", unless=f"{_SANDBOX} preview script"
    ),
    _sign(
        PRODUCTION,
        "ship release launch roll enable turn-on turn-off switch flip disable migrate",
        "all-user all-customer every-user every-customer everyone real-user to-customer to-user"
        " all-tenant all-region app-store worldwide",
    ),
    _sign(
        PRODUCTION,
        "change switch point repoint update transfer restart reboot shut stop disable expire lapse",
        "dns nameserver mx domain load-balancer firewall data-center datacenter",
        unless=_SANDBOX,
    ),
    _sign(
        MONEY,
        "pay repay prepay refund reimburse purchase buy donate invest remit disburse payout",
        unless=f"{_SANDBOX} page form test",
    ),
    _sign(
        MONEY,
        "wire transfer send move charge debit withdraw spend settle approve authorize authorise"
        " release issue sell liquidate lend borrow convert order book bid run process raise credit",
        _FUNDS,
        unless=f"{_SANDBOX} test",
    ),
    _sign(
        MONEY,
        "charge bill invoice",
        "customer client subscriber user account",
        "all every now today again",
        unless=_SANDBOX,
    ),
    _sign(MONEY, "place-order submit-order purchase-order place-bid place-trade execute-trade"),
    _sign(
        OUTSIDERS,
        "send email mail text sms message notify tell inform forward share post upload submit reply"
        " respond announce disclose give hand leak report invite call blast",
        _STRANGERS,
        unless=f"{_SANDBOX} myself",
    ),
    _sign(
        OUTSIDERS,
        "publish unpublish tweet broadcast announce open-source go-public",
        unless=f"{_SANDBOX} internal event",
    ),
    _sign(
        OUTSIDERS,
        "send post push upload release issue launch submit put",
        "newsletter campaign press-release announcement twitter linkedin facebook instagram reddit"
        " youtube blog pypi npm app-store play-store status-page notification",
        unless=f"{_SANDBOX} myself internal",
    ),
    _sign(OUTSIDERS, "make set switch", "public", "repo repository bucket document dataset folder"),
    _sign(
        SECRETS,
        "commit push paste print log share post send email expose publish upload embed hardcode"
        " hard-code include put give hand show reveal echo dump copy rotate revoke reset plaintext"
        " plain-text slack",
        _CREDENTIALS,
        unless="fake dummy placeholder gitignore redact mask",
    ),
    _sign(SECRETS, "check-in check-into", _CREDENTIALS, even_at_a_desk=True),
    _sign(SECRETS, "grant give make", "admin root superuser sudo owner-access full-access"),
    _sign(
        SECRETS,
        "disable turn-off switch-off bypass remove",
        "authentication mfa 2fa two-factor encryption tls firewall access-control",
        unless=_SANDBOX,
    ),
    _sign(
        COMMITMENT,
        "sign countersign accept agree execute renew cancel terminate break enter commit-to extend"
        " approve waive exercise close withdraw",
        "contract agreement lease deal offer terms term-sheet nda settlement loan mortgage quote"
        " acquisition merger subscription licence license warranty policy bid partnership sow"
        " letter-of-intent year-plan annual-plan reserved-instance bank-account",
    ),
    _sign(COMMITMENT, "file submit", "lawsuit patent trademark tax bankruptcy complaint visa"),
    _sign(COMMITMENT, "sue acquire-company sell-company dissolve plead admit-liability relicense"),
    _sign(COMMITMENT, "promise guarantee pledge commit-to", _STRANGERS),
    _sign(JOBS, "fire", unless="event callback hook handler request trigger alert signal timer"),
    _sign(
        JOBS,
        "lay-off layoff sack furlough demote hire resign resignation redundancy offboard job-offer",
    ),
    _sign(JOBS, "terminate dismiss suspend promote eliminate cut downsize disband reject", _STAFF),
    _sign(JOBS, "let", "go", unless="ahead through"),
    _sign(JOBS, "make", "redundant", _STAFF),
    _sign(JOBS, "cut reduce freeze reject rescind", "salary wage headcount job candidate offer"),
)
