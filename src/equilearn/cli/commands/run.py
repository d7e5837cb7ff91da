from equilearn.cli import options


def run(
    scenario: options.ScenarioName,
    rounds: options.Rounds = None,
    replicates: options.Replicates = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    threads: options.Threads = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Play a scenario."""
    from equilearn.cli.output import print_json
    from equilearn.report.summary import summarize
    from equilearn.studies.scenario import Scenario, parse_setting

    changes = dict(map(parse_setting, settings or ()))
    changes |= {"rounds": rounds, "replicates": replicates, "seed": seed}
    print_json(summarize(Scenario.load(scenario).changed(changes).run(threads=threads)))
