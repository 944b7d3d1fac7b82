from autodecision.schemas import Consensus


def request(sample, **fields):
    text = f"# Question\n\n{sample.questions[0]}\n\n# Material\n\nChurn is 3% a month.\n"
    return Consensus(
        brief=sample.file(text), max_turns=4, judge=True, changed=f"It is {sample.name}.", **fields
    )
