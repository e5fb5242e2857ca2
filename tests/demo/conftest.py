"""One server and one headless Chromium for all these tests, since both are slow to start."""

import shutil

import pytest

import lipsdk
from tests.demo.serving import PATIENCE_S, page_of, serving
from tests.support.scenes import PHRASES


@pytest.fixture(scope="package")
def shared_server(command, tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    with serving(command, "--no-browser", LIPSDK_HOME=str(home)) as process:
        yield process, home


@pytest.fixture
def server(shared_server, monkeypatch):
    """A running server, whose data folder is this test's too and starts empty."""
    process, home = shared_server
    shutil.rmtree(home, ignore_errors=True)
    monkeypatch.setenv("LIPSDK_HOME", str(home))
    return process


@pytest.fixture
def enrolled(server, talker_profile):
    talker_profile.save(path := lipsdk.profile_path("bed4"))
    return path


@pytest.fixture(scope="package")
def spare_takes(talker_clips):
    """One of each phrase, none of them in the profile."""
    return [lipsdk.take_from(clip.path, text=clip.text) for clip in talker_clips[-len(PHRASES) :]]


@pytest.fixture
def heard(server, enrolled):
    """A result whose take the server holds, so that it can be corrected."""
    with page_of(server) as page:
        page.ask("Listen", name="bed4")
        (result,) = page.mouth(PHRASES[0], seed=50)
    # Where the model draws the line for "unknown" is for the reader's own tests.
    return result | {"text": None, "alternatives": PHRASES}


@pytest.fixture(scope="package")
def camera(tmp_path_factory):
    from tests.demo.browsing import Camera

    camera = Camera(tmp_path_factory.mktemp("camera") / "camera.y4m")
    yield camera
    camera.path.unlink()


@pytest.fixture(scope="package")
def launch():
    from tests.demo.browsing import playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield lambda *flags: driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", *flags]
        )


@pytest.fixture(scope="package")
def browser(launch, camera):
    with launch(
        "--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera.path}"
    ) as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    """Fails the test on a script error, a breach of the policy or a request to another address."""
    from tests.demo.browsing import STAND_INS

    with browser.new_context(base_url=server.address, permissions=["camera"]) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(STAND_INS)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
        yield page
    assert faults == []
