"""Choose the dependencies, save the parser's tables, and compile where there is a C compiler."""

import compileall
import os
import platform
import runpy
import sys
import tempfile
import threading
import time
import tomllib
from pathlib import Path

import setuptools
import setuptools.errors
from packaging.tags import sys_tags

# pip also runs this file just to ask for metadata, which need not wait for mypyc.
BUILDING = {"bdist_wheel", "editable_wheel", "build", "build_ext"}.intersection(sys.argv)
KERNEL = Path("plp/circuit/batch/kernel.py")
PROJECT = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))
# Anywhere else, pip would try to build goatd, which takes Rust and C++20.
GOATD_WHEELS = {
    "cp310-abi3-manylinux_2_28_x86_64",
    "cp310-abi3-macosx_11_0_arm64",
    "cp310-abi3-win_amd64",
}

# Each group of flags for mypyc's one large C file is used if the compiler takes it.
TUNING = [
    # Python's flags include -Wall, whose check of indentation takes minutes on a file of this size.
    "-Wno-all",
    # Error handling makes one-line accessors look too long to inline, which slows grounding by 25%.
    "--param=max-inline-insns-auto=200 --param=inline-unit-growth=120",
    # Calls into Python skip the dynamic linker's trampolines.
    "-fno-plt",
    # With link-time optimisation GCC still inlines across the file, but works on every core.
    "-flto=auto -flto-partition=balanced --param=lto-partitions=16",
    # These passes of GCC are slow, and do not speed up the benchmarks.
    "-fno-gcse -fno-tree-pre -fno-code-hoisting -fno-ipa-icf -fno-tree-vectorize "
    "-fno-schedule-insns2 -fno-expensive-optimizations",
]
# -O3 unrolls and jams the loops over lanes, and then gathers what it could have loaded.
VECTORISING = ["-O2", "-ftree-vectorize", "-g0", "-fno-trapping-math", "-fno-wrapv"]
# glibc picks a clone when the module loads, so the same build runs without AVX2.
CLONES = '__attribute__((flatten,target_clones("avx2","default")))'


def dependencies(is_compiled: bool) -> list[str]:
    """What plp needs on this machine. No environment marker can tell musl from glibc."""
    needed = list(PROJECT["dependency-groups"]["runtime"])
    if GOATD_WHEELS.intersection(map(str, sys_tags())):
        # An uncompiled wheel may travel to another kind of machine.
        here = f"sys_platform == '{sys.platform}' and platform_machine == '{platform.machine()}'"
        needed += [
            f"{each}; {here}" for each in PROJECT["project"]["optional-dependencies"]["goatd"]
        ]
    if not is_compiled:  # The kernel's source takes its types and decorators from Cython.
        needed += [
            each for each in PROJECT["build-system"]["requires"] if each.startswith("cython")
        ]
    return needed


def native_sources() -> list[str]:
    chosen = PROJECT["tool"]["plp"]
    native, interpreted = (
        {path.as_posix() for pattern in chosen[kind] for path in Path().glob(pattern)}
        for kind in ("native", "interpreted")
    )
    return sorted(native - interpreted)


def can_compile(flags: list[str], attribute: str = "") -> bool:
    """Whether there are Python's headers, and a C compiler that takes these flags and attribute."""
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.c")
        probe.write_text(
            f"#include <Python.h>\n{attribute} static void *nothing(void) {{ return 0; }}\n"
            "PyMODINIT_FUNC PyInit_probe(void) { return nothing(); }\n"
        )
        extension = setuptools.Extension(
            "probe", [str(probe)], extra_compile_args=flags, extra_link_args=flags
        )
        build = setuptools.Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
        build.build_lib = build.build_temp = folder
        try:
            build.ensure_finalized()
            build.run()
        except (setuptools.errors.CCompilerError, setuptools.errors.BaseError):
            return False
    return True


def mypyc_extensions() -> list[setuptools.Extension]:
    from mypyc.build import mypycify

    arguments = ["--follow-imports=silent", *native_sources()]
    # The invariants are asserted when the source runs interpreted, and cost a release nothing.
    modules = mypycify(
        arguments, group_name="plp._native", opt_level="2", debug_level="0", strip_asserts=True
    )
    if sys.platform != "win32":
        flags = [flag for group in map(str.split, TUNING) if can_compile(group) for flag in group]
        # One library holds all the code. Each other module is a few lines that load it.
        library = next(module for module in modules if module.name.endswith("__mypyc"))
        library.extra_compile_args = [*library.extra_compile_args, *flags]
        library.extra_link_args = ["-O2", *flags]
    return modules


def cython_extensions() -> list[setuptools.Extension]:
    from Cython.Build import cythonize

    has_clones = platform.libc_ver()[0] == "glibc" and can_compile([], CLONES)
    kernel = setuptools.Extension(
        ".".join(KERNEL.with_suffix("").parts),
        [KERNEL.as_posix()],
        define_macros=[("PLP_VECTORISED", CLONES if has_clones else "")],
        extra_compile_args=[] if sys.platform == "win32" else VECTORISING,
    )
    unchecked = dict.fromkeys(["boundscheck", "wraparound", "initializedcheck"], False)
    return cythonize(
        kernel, build_dir="build", compiler_directives={"cdivision": True, **unchecked}
    )


def report_progress() -> None:
    """Print a line every second: `pip -v` shows it, and pip's spinner turns only on output."""
    start = time.monotonic()
    while True:
        line = f"compiling plp: {time.monotonic() - start:.0f} s, of a minute or two\n"
        os.write(2, line.encode())  # Unlike print, this holds no lock when Python exits.
        time.sleep(1)


if BUILDING:
    runpy.run_path("plp/syntax/tables.py", run_name="__main__")
if "editable_wheel" in BUILDING:
    compileall.compile_dir("plp", quiet=1)  # pip does this for every other kind of install.
has_compiler = can_compile([])
compiling = BUILDING and has_compiler
if compiling:
    threading.Thread(target=report_progress, daemon=True).start()
elif BUILDING:
    print("there is no C compiler: plp is installed uncompiled, and will be slow", file=sys.stderr)
setuptools.setup(
    install_requires=dependencies(has_compiler),
    ext_modules=mypyc_extensions() + cython_extensions() if compiling else [],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
