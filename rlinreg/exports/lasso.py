from rlinreg.models.glmnet.fit import GlmnetFit, glmnet
from rlinreg.models.glmnet.validation import GlmnetValidation, cv_glmnet

__all__ = ["GlmnetFit", "GlmnetValidation", "cv_glmnet", "glmnet"]
