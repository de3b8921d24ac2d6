"""What `emdb eval` prints."""

from emdb.cli.render.tables import print_table
from emdb.cli.render.text import counted, say
from emdb.evaluate import Report

_NAMED_VIDEOS = 5  # --json names them all


def print_report(report: Report) -> None:
    if report.total:
        _print_figures(report)
    for reason, count in report.skipped_by_reason.items():
        say(f"Skipped {counted(count, 'question')}: {reason}")
    if missing := report.missing_videos:
        names = ", ".join(missing[:_NAMED_VIDEOS]) + (", ..." if len(missing) > _NAMED_VIDEOS else "")
        say(f"Could not find {counted(len(missing), 'video')}: {names}")
    if report.resumed:
        say(f"Kept {counted(report.resumed, 'answer')} from an earlier run; --fresh asks again")


def _print_figures(report: Report) -> None:
    say(
        f"Accuracy {report.accuracy:.1%} ({report.correct} of {report.total}; "
        f"95% interval {_percents(report.interval)}) with preset {report.preset}"
    )
    say(f"Mean of {report.mean_frames:.1f} frames and {report.mean_seconds:.1f} s a question")
    if report.evidence_overlap is not None:
        timed = sum(result.overlaps is not None for result in report.results)
        say(f"Evidence overlaps the labelled time in {report.evidence_overlap:.1%} of {timed} that have one")
    say()
    groups = {"type": report.by_type, "duration": report.by_duration, "confidence": report.by_confidence}
    for heading, scores in groups.items():
        if scores:
            print_table(
                (heading, "correct", "total", "accuracy", "95% interval"),
                [
                    (name, score.correct, score.total, f"{score.accuracy:.1%}", _percents(score.interval))
                    for name, score in scores.items()
                ],
            )
            say()


def _percents(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.0f}-{interval[1]:.0%}"
