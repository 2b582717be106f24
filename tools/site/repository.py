"""A Sphinx extension: point the Binder, source, issue and clone links at this copy's repository."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

# Only the host, owner and name are kept, so a user name or token can never reach a page.
REMOTE = re.compile(
    r"(?:[a-z+]+://)?(?:[^/]*@)?(?P<host>github\.com|gitlab\.com)(?::\d+/|[:/])"
    r"(?P<path>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def parse_remote_url(remote: str) -> str | None:
    """Return the HTTPS URL of `remote`, if Binder and the theme both support its host."""
    match = REMOTE.fullmatch(remote)
    return f"https://{match['host']}/{match['path']}" if match else None


def run_git(directory: Path, *arguments: str) -> str:
    """Return git's output, or "" if it fails or is not installed."""
    try:
        result = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, text=True)
    except OSError:
        return ""
    return "" if result.returncode else result.stdout.strip()


def locate_repository(directory: Path, environment: Mapping[str, str]) -> tuple[str | None, str]:
    """Return the repository's URL and branch. "HEAD" means its default branch."""
    if name := environment.get("GITHUB_REPOSITORY"):
        server = environment.get("GITHUB_SERVER_URL", "https://github.com")
        branch = environment.get("GITHUB_BASE_REF") or environment.get("GITHUB_REF_NAME", "HEAD")
        return parse_remote_url(f"{server}/{name}"), branch
    if project := environment.get("CI_PROJECT_URL"):
        return parse_remote_url(project), environment.get("CI_COMMIT_REF_NAME", "HEAD")
    if not (directory / ".git").exists():  # an unpacked archive may lie inside another repository
        return None, "HEAD"
    branch = run_git(directory, "branch", "--show-current")
    is_pushed = run_git(directory, "rev-parse", "--verify", f"refs/remotes/origin/{branch}")
    remote = run_git(directory, "config", "remote.origin.url")
    return parse_remote_url(remote), branch if is_pushed else "HEAD"


def configure_links(app: Sphinx, config: Config) -> None:
    url, branch = locate_repository(Path(app.srcdir), os.environ)
    options = config.html_theme_options
    options.update(repository_url=url or "", repository_branch=branch)
    if url:
        config.html_context["clone_url"] = f"{url}.git"
        options.update(use_repository_button=True, use_source_button=True, use_issues_button=True)
    else:
        options["launch_buttons"] = {}


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", configure_links)
    return {"parallel_read_safe": True}
