import json


def test_no_display_is_a_warning_and_not_a_failure(cli, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    result = cli("doctor", "--json")
    checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    assert result.returncode == 0
    assert {checks[name]["status"] for name in ("runtime", "engine", "model", "tracker")} == {"ok"}
    assert checks["window"]["status"] == "warning" and "--no-window" in checks["window"]["detail"]


def test_a_data_folder_that_cannot_be_written_fails_with_its_remedy(cli, home):
    home.write_text("a file is in the way")
    result = cli("doctor")
    (line,) = [line for line in result.stdout.splitlines() if line.startswith("failed")]
    assert result.returncode == 1 and "LIPSDK_HOME" in line
