"""The scores that the ARCOO paper reports on Design-Bench's tasks."""

from optarena import Published

_TASKS = ("tfbind8", "chembl", "utr", "superconductor", "dkitty", "hopper")
# The best of 128 designs in task units, as mean±deviation. IOM did not finish on UTR.
_TABLE = """
BO-qEI          0.86±0.06 401910.23±3719.47 8.04±0.13 94.89±1.90  213.80±0.00    763.77±136.89
CMA-ES          0.93±0.04 386032.58±3448.00 9.04±0.20 89.16±4.22  5.11±1.88      938.68±240.50
REINFORCE       0.93±0.04 402077.50±3132.94 8.17±0.07 89.34±3.65  -142.71±227.30 29.13±40.68
Gradient-ascent 0.97±0.01 397463.75±3125.75 8.11±0.41 92.94±3.07  186.18±21.99   1465.71±930.18
CbAS            0.90±0.05 397757.52±3984.75 8.25±0.10 83.57±6.77  214.33±9.13    262.78±13.38
MINs            0.86±0.07 396902.52±2440.44 8.25±0.08 85.34±6.98  269.01±7.41    294.79±160.36
DDEA-SE         0.91±0.03 383736.25±3197.65 9.01±0.18 87.99±3.82  5.34±1.77      686.33±265.55
IOM             0.94±0.04 389105.00±1659.29 –         86.51±12.41 262.26±8.73    2764.13±516.22
NEMO            0.90±0.06 393908.75±4644.34 8.25±0.13 92.55±3.66  267.90±8.90    2225.52±209.68
COMs            0.93±0.04 397572.50±2657.84 8.29±0.25 81.36±6.95  268.05±5.96    2573.25±537.03
ARCOO           0.97±0.01 399826.25±4256.49 9.48±0.19 95.56±3.62  277.23±8.38    2485.62±304.78
"""


def published_scores(task: str) -> Published | None:
    """The paper's column for a task, if it has one."""
    if task not in _TASKS:
        return None
    scores = {}
    for method, *cells in map(str.split, _TABLE.strip().splitlines()):
        mean, _, deviation = cells[_TASKS.index(task)].partition("±")
        if deviation:
            scores[method] = float(mean), float(deviation)
    # TFBind8 is a table of measurements. The other oracles are fitted or simulated anew.
    credit = "Lu et al., ECAI 2023 (the ARCOO paper), Table 1"
    return Published(credit, 8, scores, same_oracle=task == "tfbind8")
