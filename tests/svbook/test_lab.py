"""The example book's notebooks, and the enrolment widget, in plain JupyterLab."""

import os
import secrets
import socket
import subprocess
import sys
import time
import wave

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from svlib import load_audio

STARTUP_TIMEOUT = 120  # seconds
IS_KERNEL_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
)


def wait_until_listening(server, port):
    deadline = time.monotonic() + STARTUP_TIMEOUT
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start.")


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks")


@pytest.fixture(scope="module")
def lab_url(built_example, working_directory, tmp_path_factory):
    """The URL of a notebook, with a field for its name, in a server started as by ``make lab``."""
    home = tmp_path_factory.mktemp("jupyter")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    command = [
        *(sys.executable, "-m", "svbook.lab"),
        *(f"--book={built_example}", f"--directory={working_directory}"),
        *("--ip=127.0.0.1", f"--port={port}", "--no-browser", "--allow-root"),
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_DATA_DIR": str(home),
    }
    with subprocess.Popen(command, env=environment) as server:
        try:
            wait_until_listening(server, port)
            yield f"http://127.0.0.1:{port}/lab/tree/{{}}.ipynb?reset&token={token}"
        finally:
            server.terminate()


def open_notebook(page, url):
    page.set_viewport_size({"width": 1200, "height": 3500})  # the lab renders only what is in view
    page.goto(url)
    page.wait_for_function(IS_KERNEL_IDLE)


def write_wav(path, signal, channel_count=1, repeat_count=1):
    """Write a 16 kHz signal at ``repeat_count`` times that rate."""
    samples = np.repeat(0.5 * signal / np.abs(signal).max(), channel_count * repeat_count)
    with wave.open(str(path), "wb") as file:
        file.setparams((channel_count, 2, 16_000 * repeat_count, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def test_notebooks_read_link_and_run_on_a_throttled_processor(page, lab_url):
    open_notebook(page, lab_url.format("index"))
    start_page, notebook = (page.locator(".jp-NotebookPanel").nth(index) for index in (0, 1))
    expect(start_page).to_contain_text("We follow Lamél and Gauvain (1995) in chapter 5")
    start_page.get_by_role("link", name="Figure 5.2").click()
    expect(notebook).to_contain_text("We get 12.5%, for a <b>*name*.")
    expect(notebook.get_by_text("The answer is thirteen")).to_be_hidden()
    page.wait_for_function(IS_KERNEL_IDLE)

    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    expect(notebook).to_contain_text("Then we get 50.0%, as in Figure 5.3.")
    expect(notebook).to_contain_text("Figure 5.3. A line.")
    expect(page.locator("[data-mime-type='application/vnd.jupyter.error']")).to_have_count(0)

    # The last figure cell has rebound the variables that this slider's callback reads.
    image = notebook.get_by_alt_text("A bar.")
    first_url = image.get_attribute("src")
    notebook.locator(".noUi-handle").press("ArrowRight")
    expect(notebook).to_contain_text("2 ranks")
    second_url = image.get_attribute("src")
    notebook.locator(".noUi-handle").press("ArrowRight")
    expect(notebook).to_contain_text("3 ranks")
    assert len({first_url, second_url, image.get_attribute("src")}) == 3


def test_enrolment_widget_records_uploads_and_removes(
    page, lab_url, working_directory, microphone_path, sample, tmp_path
):
    voices_directory = tmp_path / "voices"
    code = f"import svbook\nsvbook.build_enrolment_widget({str(voices_directory)!r})"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, working_directory / "voices.ipynb")
    first_signals, second_signals = (
        [load_audio(utterance.path) for utterance in utterances]
        for utterances in list(sample.by_speaker().values())[:2]
    )
    write_wav(microphone_path, np.concatenate(first_signals[:3]))
    open_notebook(page, lab_url.format("voices"))
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    widget = page.locator(".sv-enrolment")
    verdict = widget.get_by_role("status")

    def submit(button_name, expected):
        widget.get_by_role("button", name=button_name).click()
        expect(verdict).to_contain_text(expected)

    widget.get_by_role("button", name="Record", exact=True).click()
    page.wait_for_function("document.querySelector('.sv-enrolment meter').value > 0.5")
    page.wait_for_timeout(7000)  # the length of the recording
    widget.get_by_role("button", name="Stop").click()
    page.wait_for_function("document.querySelector('.sv-enrolment audio')?.readyState > 0")
    submit("Who is it?", "Nobody is enrolled yet.")
    widget.get_by_label("Name").fill("Ann")
    submit("Enrol", "Recording 1.webm: enrolled for Ann.")

    speech = np.concatenate(second_signals[:8])
    large_path = write_wav(tmp_path / "large.wav", speech, channel_count=2, repeat_count=12)
    assert large_path.stat().st_size > 13e6
    widget.get_by_label("Upload recordings").set_input_files(large_path)
    expect(verdict).to_be_empty()
    widget.get_by_label("Name").fill("Bea")
    submit("Enrol", "large.wav: enrolled for Bea.")
    (stored_path,) = (voices_directory / "Bea").iterdir()
    assert stored_path.read_bytes() == large_path.read_bytes()
    expect(widget.get_by_role("listitem")).to_contain_text(["Ann: 1 recording", "Bea: 1 recording"])

    test_path = write_wav(tmp_path / "test.wav", np.concatenate(first_signals[6:9]))
    widget.get_by_label("Upload recordings").set_input_files(test_path)
    submit("Who is it?", "test.wav: Ann. The best match is Ann")
    expect(verdict.locator("img")).to_be_visible()

    page.on("dialog", lambda dialog: dialog.accept())
    submit("Remove Ann", "Removed Ann")
    expect(widget.get_by_role("listitem")).to_have_count(1)
    assert [path.name for path in voices_directory.iterdir()] == ["Bea"]
