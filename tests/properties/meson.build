# Seeded properties. NIDSD_SEED and NIDSD_ROUNDS choose other rounds, or more.
