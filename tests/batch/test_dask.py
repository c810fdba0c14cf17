import json
import os
import signal
import socket
import subprocess
import sys

import pytest
from batches import finished, hanging_once, hung, needed, put, redone, save_blend, started, statuses, wait_for
from support import vertpack

pytestmark = pytest.mark.once
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers."""
    needed("distributed")
    processes, contact = [], tmp_path / "scheduler.json"

    def start(program, *arguments):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
        processes.append(subprocess.Popen([*command, "--scheduler-file", contact], cwd=tmp_path))

    try:
        start("scheduler", "--port", "0")
        address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        with needed("distributed").Client(address) as client:
            client.wait_for_workers(2, timeout=600)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_workers_files_go_to_the_other(tmp_path, cluster):
    address, workers = cluster
    save_blend(tmp_path / "in" / "b.blend", cubes=2, script=hanging_once(tmp_path / "marker"))
    for name in "acd":
        put(tmp_path / "in" / f"{name}.obj")
    put(tmp_path / "in" / "empty.fbx", "")
    arguments = (tmp_path / "in", "-o", tmp_path / "out", "--run-scripts", "--scheduler", address)
    with started(*arguments) as process:
        child, worker = hung(tmp_path / "marker", process)
        assert worker in [each.pid for each in workers]
        for lost in (worker, child):  # as when a machine goes down
            os.kill(lost, signal.SIGKILL)
        status, entries = finished(process)
    assert (status, statuses(entries)) == (2, dict.fromkeys(entries, "done") | {"empty.fbx": "bad-input"})
    triangles = {name: entry["totals"]["triangles"] for name, entry in entries.items() if entry["totals"]}
    assert triangles == {"a.obj": 1, "b.blend": 24, "c.obj": 1, "d.obj": 1}
    with started(*arguments) as process:
        assert redone(finished(process)[1]) == {"empty.fbx"}


def test_a_worker_that_leaves_takes_no_finished_file_with_it_and_ctrl_c_stops_the_rest(tmp_path, cluster):
    address, workers = cluster
    runs = tmp_path / "runs"
    save_blend(
        tmp_path / "in" / "a.blend", script=f"import os; print(os.getppid(), file=open({str(runs)!r}, 'a'), flush=True)"
    )
    save_blend(tmp_path / "in" / "b.blend", script=hanging_once(tmp_path / "marker"))
    arguments = (tmp_path / "in", "-o", tmp_path / "out", "--run-scripts", "--scheduler", address)
    with started(*arguments) as process, needed("distributed").Client(address) as client:
        child, busy = hung(tmp_path / "marker", process)
        wait_for((tmp_path / "out" / "a.blend.json").exists)
        [idle] = [worker for worker in workers if worker.pid != busy]
        assert runs.read_text().split() == [str(idle.pid)]
        idle.kill()
        wait_for(lambda: len(client.nthreads()) == 1)
        assert client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) == 1  # that of b.blend

        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        wait_for(lambda: not needed("psutil").pid_exists(child))


def test_a_scheduler_that_does_not_answer(tmp_path):
    needed("distributed")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        result = vertpack("batch", put(tmp_path / "a.obj"), "-o", tmp_path / "out", "--scheduler", address)
    assert result.returncode == 2
    assert f"vertpack: {address}: no Dask scheduler answers" in result.stderr
