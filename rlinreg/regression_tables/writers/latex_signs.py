"""Commands for the signs of mathematics, at which pdflatex would stop."""

# ruff: noqa: RUF001 (the signs that look like others are the subject here)

import re
import unicodedata

_NAMED = """
    ≥geq ≤leq ≧geq ≦leq ⩾geq ⩽leq ≠neq ≈approx ≃simeq ≅cong ≡equiv ∼sim ∝propto ≪ll ≫gg ∓mp ∞infty
    √surd ∑sum ∏prod ∫int ∂partial ∇nabla ∈in ∉notin ⊂subset ⊆subseteq ∩cap ∪cup ∅emptyset ∧wedge
    ∨vee ⊥perp ∥parallel ∣mid ⋅cdot ∙cdot ∘circ ∗ast ⋆star ★star ⊗otimes ↔leftrightarrow ⇒Rightarrow
    ⇐Leftarrow ⇔Leftrightarrow ℓell ∆Delta ✓surd ✔surd ✗times ✘times
    αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda
    μmu νnu ξxi πpi ρrho σsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega
    ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega
"""
_MATHEMATICS = (
    {word[0]: "\\" + word[1:] for word in _NAMED.split()}
    | {"−": "-", "′": r"{}^\prime", "″": r"{}^{\prime\prime}"}
    | {sign: f"{{}}^{plain}" for sign, plain in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)}
    | {
        sign: f"{{}}_{plain}"
        for sign, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₜₙ", "0123456789+-ijtn", strict=True)
    }
)
_COMMANDS = str.maketrans(
    {sign: rf"\ensuremath{{{command}}}" for sign, command in _MATHEMATICS.items()}
    | dict.fromkeys("\u2009\u202f", r"\,")
    | {"\u200b": "", "℃": "°C", "℉": "°F"}
)
# Three Greek letters in a row are a word, which needs a font that has them.
_GREEK_WORD = re.compile(r"([\u0370-\u03ff]{3,})")


def with_sign_commands(text: str) -> str:
    if text.isascii():
        return text
    # pdflatex knows é, but not e followed by a combining accent.
    pieces = _GREEK_WORD.split(unicodedata.normalize("NFC", text))
    pieces[::2] = [piece.translate(_COMMANDS) for piece in pieces[::2]]
    return "".join(pieces)
