"""The autonomy contract, and steers that change it for one run."""

from collections.abc import Mapping
from datetime import timedelta

from autodecision.client.runs import Running
from autodecision.errors import BadInput, not_one_of
from autodecision.schemas.autonomy import ContractChange, DefaultsChange
from autodecision.schemas.contract import Contract, ContractLayer, Steer
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.settings import load_settings

_CONFIRM_WITHIN = timedelta(seconds=30)
_MADE_OF_RUNS = ("batch", "compare")


class Steering(Running):
    def autonomy(self) -> Contract:
        """The contract of a run that starts now with no flags, with each field's source."""
        from autodecision.protocols.autonomy import contract_for

        return contract_for(self.settings, ContractLayer())

    def set_autonomy(
        self, values: Mapping[str, str | None], *, user: bool = False, dry_run: bool = False
    ) -> DefaultsChange:
        """Save defaults for the project, or for the user. A value of None clears its field."""
        from autodecision.protocols.autonomy import change_defaults

        change = change_defaults(self.settings, values, user=user, write=not dry_run)
        if not dry_run:
            given = [name for name, source in self.settings.sources.items() if source == "flag"]
            self.settings = load_settings({name: getattr(self.settings, name) for name in given})
        return change

    async def steer(self, run: str, phrase: str, *, dry_run: bool = False) -> ContractChange:
        """Change a live run's contract, and confirm that the run took the change."""
        import uuid

        from autodecision.analysis.contract import PHRASES, steered

        if steered(Contract(), phrase) is None:
            raise not_one_of("phrase", phrase, PHRASES)
        folder = await self._folder(run)
        state = await self._state(folder)
        if state.finished:
            raise BadInput(f"{state.name} is {state.status}; only a live run can be steered.")
        if dry_run or state.protocol in _MADE_OF_RUNS:
            live, config = await self.progress(state.name), await folder.load(CONFIG)
            before = live.contract if live else state.course.contract or config.policy.contract
            change = ContractChange(before=before, after=steered(before, phrase))
            if _has_members(config) and _is_for_members(change):
                raise BadInput(
                    f"The runs of {state.name} keep the effort and stopping that it began with."
                    " Steer one that is under way by its own name (see: autodecision list), or"
                    " cancel this and start it again with --effort or --stopping."
                )
            if dry_run:
                return change
        steer = Steer(phrase=phrase, steer_id=uuid.uuid4().hex)
        await self._signal(folder, "steer", steer, lambda run, key: key in run.course.signals)
        async with self._workflow(state.name) as handle:
            taken = await handle.query("steers", rpc_timeout=_CONFIRM_WITHIN)
        if steer.steer_id not in taken:
            # The workflow that took it has handed over to another since.
            before = state.course.contract or (await folder.load(CONFIG)).policy.contract
            return ContractChange(before=before, after=steered(before, phrase))
        return ContractChange.model_validate(taken[steer.steer_id])


def _has_members(config: RunConfig) -> bool:
    """A comparison of finished runs opens no case, and starts no run."""
    opens_case = config.terms.get("opening") is not None
    return config.protocol == "batch" or (config.protocol == "compare" and opens_case)


def _is_for_members(change: ContractChange) -> bool:
    """The parent itself heeds only `ask`, a wrap-up, and the taking back of a wrap-up."""
    before, after = change.before, change.after
    if before.effort != after.effort:
        return True
    return before.stopping != after.stopping and before.wrap_up == after.wrap_up
