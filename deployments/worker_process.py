"""One Prefect process worker. Prefect's own command would look for updates and templates on the internet."""

import asyncio
import sys

from prefect.workers.process import ProcessWorker

if __name__ == "__main__":
    name, pool, runs_at_once, *queues = sys.argv[1:]
    worker = ProcessWorker(pool, queues, name=name, limit=int(runs_at_once), create_pool_if_not_found=False)
    asyncio.run(worker.start(printer=lambda _: None))
