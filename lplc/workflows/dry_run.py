"""``lplc run --dry-run``."""

from lplc.data.named.manifests import manifest_of
from lplc.errors import counted
from lplc.experiment.datasets import credit_of, find_samples
from lplc.experiment.imported import imported_records
from lplc.experiment.inputs import prepare
from lplc.experiment.planning import plan
from lplc.experiment.runner import Runner
from lplc.experiment.scales import suited
from lplc.features.step import NotCachedError
from lplc.report.markup import aligned
from lplc.store.folder import store_of
from lplc.workflows.request import Request
from lplc.workflows.run import check_run


def describe_run(request: Request) -> str:
    """Say what ``run_request`` would do. Nothing is downloaded, extracted, fitted or written."""
    config, executor = request.config, request.executor
    check_run(request)
    samples, rows = find_samples(config.dataset), ", ".join(config.run_rows)
    if samples is None:
        dataset = manifest_of(config.dataset.loader)
        return (
            f"Would download {dataset.title} from {dataset.mirrors[0].url}\nTerms: {dataset.terms}\n"
            f"Would then run {rows} {request.destination()}"
        )
    title, config = credit_of(config.dataset).title, suited(config, samples)
    try:
        inputs = prepare(config, samples, request.cores, executor, may_compute=False)
        tasks, first = plan(config, inputs), inputs.trials[0]
    except NotCachedError:
        pipelines = [
            config.features,
            *(steps for row in config.run_rows.values() for steps in config.candidates_of(row)),
        ]
        described = dict.fromkeys(", ".join(step.describe() for step in steps) for steps in pipelines)
        return (
            f"{title}: {len(samples.labels)} samples in {len(samples.classes)} classes.\n"
            f"Would compute their features: {'; '.join(described)}.\n"
            f"Would then run what is not yet stored of {rows} {request.destination()}"
        )

    runner = Runner(executor, store_of(request.folder), request.force)
    stored, n_splits = runner.stored_records(tasks), len(inputs.splits)
    missing = [task for task in tasks if task.key not in stored]
    runner.explain(missing)
    lines = [("row", "method", "splits", "stored", "to fit", "search")]
    for name, row in config.run_rows.items():
        n_missing = sum(task.row == name for task in missing)
        axes = list(map(row.find_method().config_name, config.grid_of(row)))
        if len(config.candidates_of(row)) > 1:
            axes.append("features")
        lines.append((name, str(row.method), str(n_splits), str(n_splits - n_missing), str(n_missing), ", ".join(axes)))
    for name, path in config.imported_rows.items():
        imported_records(path, inputs.samples, inputs.splits)  # a file that the run would refuse is refused now
        lines.append((name, "predictions from a file", str(n_splits), "", "0", ""))
    n_fits, n_searches = len({task.key for task in missing}), len({task.key for task in missing if task.search})
    searches = f", {n_searches} of them after a search," if n_searches else ""
    return (
        f"{title}: {len(first.split.train)} training and {len(first.split.test)} test samples in split 0, "
        f"with {first.features.width} features.\n\n{aligned(lines)}\n\n"
        f"Would run {counted(n_fits, 'fit')}{searches} {request.destination()}"
    )
