// edit: "error < 0.5f" => "error < 0.25f"
/* One step of a controller, with a dead band and limits. */
int steer(float target, float present, float held, float gain) {
    if (!(gain > 0.0f && gain <= 8.0f)) return -1;
    float error = target - present;
    if (error > -0.5f && error < 0.5f) return 0;
    int limits = 0;
    held += error * 0.125f;
    if (held > 20.0f) held = 20.0f, limits += 1;
    if (held < -20.0f) held = -20.0f, limits += 2;
    float drive = gain * error + held;
    if (drive > 100.0f) return 10 + limits;
    if (drive < -100.0f) return 20 + limits;
    return 30 + limits;
}
