"""`pairlab doctor`."""

from dataclasses import asdict
from pathlib import Path

from deployments.printing import print_json
from hardware.operator.client import watch_arm
from hardware.robots.checks import HOLDING
from hardware.robots.doctor import examine
from pairlab.dataset.demonstrations import missing_demonstrations
from pairlab.errors import UserError
from pairlab.store.folder import Study


def run_doctor(folder: Path, *, as_json: bool) -> None:
    study = Study(folder)
    rig, _ = study.settings.rig, study.scenes  # refuses a level that the simulator cannot show
    checks = examine(rig, study.folder, leader=rig.leader.named or bool(missing_demonstrations(study)))
    if as_json:
        print_json({"checks": [asdict(check) for check in checks]})
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            status = check.status.upper() if check.status == "failed" else check.status
            print(f"{status:<9}{check.name:<{width}}  {check.message}")
    if any((check.name, check.message) == ("follower motors", HOLDING) for check in checks):
        watch_arm(study)  # whatever watched it has given way to these checks
    if failed := [check.name for check in checks if check.status == "failed"]:
        raise UserError(f"These checks failed: {', '.join(failed)}. Fix them, and run the doctor again.")
