_COVARIANCES = {"sandwich", "vcovCL", "NeweyWest", "vcovHAC"}

ANSWERS = dict.fromkeys(["least_squares", "instrumental"], _COVARIANCES)
ARGUMENTS = {"vcovCL": {"cluster": "g"}}
