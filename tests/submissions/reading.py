"""Reads exports for the tests. No bot is run."""

from gops.config.reading import read_hand_ins
from gops.entrants.files import with_files
from gops.entrants.specs import BrokenBot
from tests.submissions.exports import zipped


def entrants(workdir, files, as_zip=True, encoding=""):
    if as_zip:
        workdir.write("export.zip", files if isinstance(files, bytes) else zipped(files))
    for name, content in {} if as_zip else files.items():
        workdir.write(f"export/{name}", zipped(content) if isinstance(content, dict) else content)
    bots = read_hand_ins("export.zip" if as_zip else "export", encoding=encoding)
    return {bot.name: bot for bot in bots}


def files_of(bot):
    return () if isinstance(bot, BrokenBot) else with_files([bot])[0].files


def problem_of(bot):
    return bot.problem if isinstance(bot, BrokenBot) else ""


def ids_and_files(specs):
    return {name: (spec.hand_in.id, *files_of(spec)) for name, spec in specs.items()}
