"""Time stock `lerobot-train` with its defaults, stock with faster flags, and pairlab, one after another."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import av
import psutil
import torch

from benchmarks.training import models
from benchmarks.training.cases import ON_CPU, ON_GPU, Case, stock_flags
from benchmarks.training.dataset import write_dataset
from pairlab.config.recipes import PRESETS
from pairlab.policies.device import best_device, device_name, has_native_bf16
from pairlab.processes import child_module
from pairlab.training.run import TRAINER_ENVIRONMENT

REPOSITORY = Path(__file__).parents[2]


def prepare(case: Case, work: Path, *, bf16: bool) -> dict[str, Any]:
    """Write what is not yet in `work`. Gives the part of a job that all contestants share."""
    dataset = work / "dataset-{}x{}-{}x{}".format(case.episodes, case.frames, *case.size)
    if not dataset.exists():
        partial = Path(tempfile.mkdtemp(dir=work)) / "dataset"
        write_dataset(
            partial, episodes=case.episodes, frames=case.frames, size=case.size, cameras=case.cameras
        )
        partial.rename(dataset)
    options: dict[str, Any] = {}
    if case.recipe == "smolvla":
        models.save_smolvlm(
            work / "vlm", models.SMOLVLM2_500M_TEXT, models.SMOLVLM2_500M_VISION, weights=bf16
        )
        options = {"policy.vlm_model_name": str(work / "vlm"), "policy.load_vlm_weights": bf16}
    if case.recipe.startswith("pi05"):
        models.save_tokenizer(work / "tokenizer")
        options = {"policy.text_tokenizer_name": str(work / "tokenizer")}
    return {"case": asdict(case), "dataset": str(dataset), "options": options}


def stock_environment(scratch: Path) -> dict[str, str]:
    """Lend PyAV's FFmpeg to torchcodec, stock's faster decoder, in case the machine has none."""
    bundled = Path(av.__file__).parents[1] / "av.libs"
    for library in bundled.glob("lib*.so.*"):
        name, major = library.name.split("-")[0], library.name.split(".so.")[1].split(".")[0]
        with suppress(FileExistsError):
            (scratch / f"{name}.so.{major}").symlink_to(library)
    paths = filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(scratch), str(bundled)])
    return {"HF_HUB_OFFLINE": "1", "LD_LIBRARY_PATH": os.pathsep.join(paths)}


def peak_memory(child: subprocess.Popen[bytes]) -> int:
    """Wait for `child`. Gives the most bytes seen in it and its workers, with shared pages counted once."""
    peak, parent = 0, psutil.Process(child.pid)
    while child.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            memories = [process.memory_full_info() for process in (parent, *parent.children(recursive=True))]
            peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in memories))
            child.wait(2)
    return peak


def compete(job: dict[str, Any], work: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        scratch = Path(folder)
        (scratch / "job.json").write_text(json.dumps(job))
        environment = os.environ | (
            TRAINER_ENVIRONMENT if job["flags"] is None else stock_environment(scratch)
        )
        environment["PYTHONPATH"] = os.pathsep.join([str(REPOSITORY), *sys.path])
        command = ("benchmarks.training.contestant", str(scratch / "job.json"))
        with (
            (scratch / "log").open("wb") as log,
            child_module(*command, env=environment, stdout=log, stderr=log) as child,
        ):
            peak = peak_memory(child)
        if not (scratch / "result.json").exists():
            print(ending := (scratch / "log").read_text(errors="replace")[-4000:], file=sys.stderr)
            return {"flags": job["flags"], "error": ending.strip().splitlines()[-1][:200]}
        result = json.loads((scratch / "result.json").read_text())
        return {"flags": job["flags"], **result, "peak_host_gb": peak / 1e9, "load": psutil.getloadavg()[0]}


def samples_a_second(case: Case, result: dict[str, Any]) -> float:
    """Over a whole run of the preset: steps, warm-up with any compilation, and the cache for a full study."""
    preset = PRESETS[case.recipe]
    cache = result["cache_seconds"] * case.study_frames / (case.episodes * case.frames)
    once = (cache + result["warm_up_seconds"]) / (preset.steps * preset.batch_size)
    return 1 / (result["step_seconds"] / case.batch_size + once)


def benchmark(policy: str, work: Path, skip: list[str], batch_size: int | None) -> dict[str, Any]:
    device = best_device()
    gpu, bf16 = device.type == "cuda", has_native_bf16(device)
    case = (ON_GPU if gpu else ON_CPU)[policy]
    case = replace(case, batch_size=batch_size or case.batch_size)
    job = prepare(case, work, bf16=bf16)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()
    results = {}
    for name, flags in {**stock_flags(case, gpu=gpu, bf16=bf16, cores=cores), "pairlab": None}.items():
        if name not in skip:
            results[name] = result = compete(job | {"flags": flags}, work)
            if "error" not in result:
                result["samples_per_second"] = samples_a_second(case, result)
            print(policy, name, json.dumps(result), file=sys.stderr, flush=True)
    rates = {name: result["samples_per_second"] for name, result in results.items() if "error" not in result}
    ours = rates.pop("pairlab", None)
    return {
        "policy": policy,
        "device": device_name(device),
        "cores": cores,
        "native_bf16": bf16,
        "torch": torch.__version__,
        "case": asdict(case),
        "contestants": results,
        "vs_defaults": ours / rates["defaults"] if ours and "defaults" in rates else None,
        "vs_best_flags": ours / max(rates.values()) if ours and rates else None,
    }


def show(report: dict[str, Any]) -> None:
    print(f"{report['policy']} on {report['device']}, batch {report['case']['batch_size']}, random weights")
    if (divisor := report["case"]["pi05_depth_divisor"]) > 1:
        print(f"The vision, language and expert parts are cut to 1/{divisor} of their depth.")
    for name, result in report["contestants"].items():
        if "error" in result:
            print(f"  {name:14} failed: {result['error']}")
            continue
        memory = f"{result['peak_host_gb']:.1f} GB host, {result.get('peak_gpu_gb', 0):.1f} GB GPU"
        print(f"  {name:14} {result['samples_per_second']:9.2f} samples/s  {memory}, {result['decoder']}")
    for ratio in ("vs_defaults", "vs_best_flags"):
        print(f"{ratio}: {'not measured' if report[ratio] is None else format(report[ratio], '.2f')}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.training", description=__doc__)
    parser.add_argument("--policy", required=True, choices=ON_CPU)
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    parser.add_argument("--work", type=Path, help="keep the synthetic dataset here, for the next call")
    parser.add_argument("--skip", nargs="+", default=[], metavar="CONTESTANT", help="leave these out")
    parser.add_argument("--batch-size", type=int, help="for all contestants, if the usual one does not fit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, redirect_stdout(sys.stderr):
        work = (arguments.work or Path(temporary)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        report = benchmark(arguments.policy, work, arguments.skip, arguments.batch_size)
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        show(report)


if __name__ == "__main__":
    main()
