"""How far each kind of effect, and each count, is likely to be off.

The spreads are those under which the counts are most likely, which is empirical Bayes (Morris,
1983). A prior that errs by origin thus gets its origins adjusted, and one that errs pair by pair
gets its pairs adjusted. With few counts, the spreads stay near their usual values.
"""

import numpy as np

from equilearn._util.types import Floats

#: The usual standard deviation of each of the `KINDS` of effect, and then the usual multiple of
#: the counts' stated error. The first is wide, since a whole matrix is easily off.
USUAL = np.array([3.0, 0.2, 0.2, 0.2, 0.2, 0.2, 1.0])
#: Their bounds. They keep a few counts from being taken for exact, or the prior for worthless.
_LEAST = np.array([3.0, 0.01, 0.01, 0.01, 0.01, 0.01, 0.3])
_MOST = np.array([3.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0])
#: The standard deviation of the logarithm of each spread, before any count is seen.
_DOUBT = 1.0
#: The likelihood is flat near its top, so a rough maximum will do.
_TOLERANCE = 1e-4
#: A count is not borne out if the others predict it this many standard deviations off.
_UNLIKELY = 5.0


def likeliest_spreads(slopes: Floats, kind: np.ndarray, misfit: Floats) -> Floats:
    """Maximise the marginal likelihood of a linear model of the counts.

    `slopes` has the derivatives of the modelled flows by (count, effect), and `misfit` what the
    effects must explain. Both are in units of each count's error.
    """
    from scipy.optimize import minimize

    parts = _covariances(slopes, kind)

    def surprise(logs: Floats) -> tuple[float, Floats]:
        variances, unusual = np.exp(2 * logs), (logs - np.log(USUAL)) / _DOUBT
        covariance = np.tensordot(variances, parts, 1)
        inverse = np.linalg.inv(covariance)
        weighted = inverse @ misfit
        value = misfit @ weighted + np.linalg.slogdet(covariance)[1] + unusual @ unusual
        slope = variances * np.tensordot(parts, inverse - np.outer(weighted, weighted), 2)
        return value / 2, slope + unusual / _DOUBT

    bounds = np.log([_LEAST, _MOST]).T
    return np.exp(minimize(surprise, np.log(USUAL), jac=True, bounds=bounds, tol=_TOLERANCE).x)


def unsupported(slopes: Floats, kind: np.ndarray, misfit: Floats, suspect: np.ndarray) -> list[int]:
    """List the `suspect` counts that the others predict far off. The rest is as for the spreads."""
    spreads = likeliest_spreads(slopes[~suspect], kind, misfit[~suspect])
    # No kind of effect is ruled out, since the suspects may be the only ones to show it.
    variances = np.maximum(spreads, USUAL) ** 2
    covariance = np.tensordot(variances, _covariances(slopes, kind), 1)
    kept = np.arange(len(misfit))
    wrong: list[int] = []
    while True:
        inverse = np.linalg.inv(covariance[np.ix_(kept, kept)])
        surprise = suspect[kept] * np.abs(inverse @ misfit[kept]) / np.sqrt(inverse.diagonal())
        if surprise[worst := surprise.argmax()] < _UNLIKELY:
            return wrong
        wrong.append(kept[worst])
        kept = np.delete(kept, worst)


def _covariances(slopes: Floats, kind: np.ndarray) -> Floats:
    """Return the counts' covariance under a unit spread of each kind of effect, and their own."""
    blocks = [slopes[:, kind == k] for k in range(len(USUAL) - 1)]
    return np.array([*(block @ block.T for block in blocks), np.eye(len(slopes))])
