"""Everything that only `diagnose` needs. docs/diagnosis.md describes the method.

analysis            the pipeline, which calls these steps in order:
screening             1. outliers and quasi-separation
additive              2. the penalized additive model (expansions, columns, regression)
search                3. steps and interactions
working_covariance    4. weights and dependence (variance_function, serial)
selection             5. which steps and interactions stay
curvature             6. the test (partialling, sandwich)
verdicts              7. Holm's correction, and why a result is inconclusive
recommendation      the next formula
report              the Diagnosis (curves, wording, plotting)
settings            the tuning constants
"""
