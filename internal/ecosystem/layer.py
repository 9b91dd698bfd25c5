"""Make a virtual environment for a lane, on top of the interpreter that runs this.

It sees that interpreter's packages, with editable installs and scripts pointed
at the lane. Arguments: the new environment, the user's checkout, the lane, and
the folders of the lane's own packages.
"""
import sys

sys.path[:] = [entry for entry in sys.path if entry]  # no module of the project's

import os
import re
import shlex
import shutil
import site
import venv
from importlib import metadata
from pathlib import Path

target, checkout, lane = sys.argv[1:4]
packages = sys.argv[4:]
in_venv = sys.prefix != sys.base_prefix

venv.create(target, symlinks=True, with_pip=False)
Path(target, ".gitignore").write_text("*\n")
own_site = next(Path(target).glob("lib/*/site-packages"))
own_bin = Path(target, "bin")

sites = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
sites = [entry for entry in sys.path if entry in sites and os.path.isdir(entry)]


def repoint(text):
    """Turn paths in the checkout into the lane's, except those inside the old environment."""

    def move(match):
        path = os.path.realpath(match.group())
        if (path + "/").startswith(os.path.realpath(sys.prefix) + "/") and in_venv:
            return match.group()
        return lane + path[len(checkout):] if (path + "/").startswith(checkout + "/") else match.group()

    return re.sub(r"""(?m)(?:^|(?<=['"]))/[^'"\r\n]+""", move, text)


def read(path):
    return path.read_text(encoding="utf-8", errors="surrogateescape")


def write(path, text, mode=0o644):
    if not os.path.lexists(path):
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        path.chmod(mode)


# A folder named in a .pth file is not searched for more of them, so the old
# ones take effect only as the copies made here.
linked = ""
for old in map(Path, sites):
    for pattern in ("*.pth", "*.egg-link", "__editable__*.py", "_*editable*.py"):
        for path in old.glob(pattern):
            text = read(path)
            if path.suffix == ".pth":
                lines = (line if not line or line.startswith(("#", "import")) else str(old / line) for line in text.splitlines())
                text = "\n".join(lines) + "\n"
            text = repoint(text)
            linked += text + "\n"
            write(own_site / path.name, text)

# The lane's code comes before any installed copy of it, editable or not.
own = [line for line in linked.splitlines() if (line + "/").startswith(lane + "/")]
own += [p + "/src" if os.path.isdir(p + "/src") else p for p in packages]
write(own_site / "00-lane.pth", "\n".join(own + sites) + "\n")

# A #! line has no room for a long path, or one with spaces.
launcher = "#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n" % shlex.quote(str(own_bin / "python"))

for dist in metadata.distributions(path=sites):
    for point in dist.entry_points:
        if point.group in ("console_scripts", "gui_scripts") and "/" not in point.name:
            module, _, function = (part.strip() for part in point.value.split("[")[0].partition(":"))
            body = "import sys\nfrom %s import %s\nif __name__ == '__main__':\n    sys.exit(%s())\n"
            write(own_bin / point.name, launcher + body % (module, function.split(".")[0], function), 0o755)

for path in Path(sys.prefix, "bin").iterdir() if in_venv else ():
    if path.is_file() and not path.name.lower().startswith("activate") and not os.path.lexists(own_bin / path.name):
        with path.open("rb") as file:
            first = file.readline(4096)
        if first.startswith(b"#!") and b"python" in first:
            write(own_bin / path.name, launcher + repoint(read(path).partition("\n")[2]), 0o755)
        elif first.startswith(b"#!"):
            write(own_bin / path.name, repoint(read(path).replace(sys.prefix + "/bin/", target + "/bin/")), 0o755)
        else:
            shutil.copy(path, own_bin)
