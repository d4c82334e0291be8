#include "analysis/phases/fit.h"

#include "base/extremes.h"

#include <math.h>
#include <stdlib.h>

/*
 * What a fit leaves over is partly its own fault, and that part does not shrink with more readings.
 * So they count as only a few: fewer still beyond a sensor's noise, where the cause is a power that
 * changes within a phase, or from one of its windows to the next.
 */
#define READINGS_WITHIN_NOISE 22
#define READINGS_BEYOND_NOISE 6
#define USUAL_NOISE 0.015
/* No real sensor is quieter, as a share of the mean power. */
#define LEAST_NOISE 0.003
/* The real A100 is 8 ms off its stated timing. */
#define LAG_SPREAD_S 0.025
#define SAME_POWER_W 1e-4
#define LAG_STEP_S 0.003 /* of fit_lags_s */
#define STATED_LAG ((FIT_LAGS - 1) / 2.0)
/* Known sensors look for between a quarter of their period and all of it. */
#define STATED_WIDTH (FIT_WIDTHS / 2)
#define STATED_WIDTH_ODDS 20

typedef double matrix[MAX_STATES][MAX_STATES];

const struct by_lag fit_lags_s = {{-0.036, -0.033, -0.030, -0.027, -0.024, -0.021, -0.018,
                                   -0.015, -0.012, -0.009, -0.006, -0.003, 0,      0.003,
                                   0.006,  0.009,  0.012,  0.015,  0.018,  0.021,  0.024,
                                   0.027,  0.030,  0.033,  0.036}};

double fit_width(int width)
{
    static const double widths[FIT_WIDTHS] = {0.25, 0.35, 0.5,  0.6, 0.71, 0.84, 1,
                                              1.19, 1.41, 1.68, 2,   2.83, 4};
    return widths[width];
}

static size_t sum_count(int state_count)
{
    return (size_t)FIT_WIDTHS * (size_t)(state_count * (state_count + 3) / 2);
}

static struct by_lag *row_of(const struct fit *fit, int state, int width)
{
    return fit->sums + sum_count(state) + (size_t)(width * (state + 2));
}

bool fit_add_state(struct fit *fit)
{
    size_t before = sum_count(fit->state_count);
    size_t after = sum_count(fit->state_count + 1);
    struct by_lag *sums = reallocarray(fit->sums, after, sizeof *sums);
    if (!sums)
        return false;
    memset(sums + before, 0, (after - before) * sizeof *sums);
    fit->sums = sums;
    fit->state_count++;
    return true;
}

bool fit_copy(struct fit *copy, const struct fit *fit)
{
    size_t bytes = sum_count(fit->state_count) * sizeof *fit->sums;
    *copy = *fit;
    copy->sums = bytes ? malloc(bytes) : NULL;
    if (copy->sums)
        memcpy(copy->sums, fit->sums, bytes);
    return copy->sums || !bytes;
}

void fit_free(struct fit *fit)
{
    free(fit->sums);
}

void fit_add_reading(struct fit *fit, double power_w, double weight)
{
    fit->count++;
    fit->changes += fabs(power_w - fit->last_w) > SAME_POWER_W;
    fit->last_w = power_w;
    fit->weight += weight;
    fit->squares_w2 += weight * power_w * power_w;
}

static void add_products(struct by_lag *restrict sums, const struct by_lag *left,
                         const struct by_lag *right)
{
    for (int lag = 0; lag < LAG_ROOM; lag++)
        sums->at[lag] += left->at[lag] * right->at[lag];
}

void fit_add_shares(struct fit *fit, int width, const struct shares *shares, double power_w,
                    double weight)
{
    for (uint64_t rest = shares->states; rest; rest &= rest - 1) {
        int state = __builtin_ctzll(rest);
        struct by_lag *row = row_of(fit, state, width);
        struct by_lag weighted;
        for (int lag = 0; lag < LAG_ROOM; lag++)
            weighted.at[lag] = weight * shares->of[state].at[lag];
        for (int lag = 0; lag < LAG_ROOM; lag++)
            row[state + 1].at[lag] += weighted.at[lag] * power_w;
        uint64_t so_far = shares->states & ((UINT64_C(2) << state) - 1);
        for (; so_far; so_far &= so_far - 1) {
            int other = __builtin_ctzll(so_far);
            add_products(&row[other], &weighted, &shares->of[other]);
        }
    }
}

void fit_add_one_state(struct fit *fit, int width, int state, double power_w, double weight)
{
    struct by_lag *row = row_of(fit, state, width);
    for (int lag = 0; lag < LAG_ROOM; lag++) {
        row[state].at[lag] += weight;
        row[state + 1].at[lag] += weight * power_w;
    }
}

/* By Gauss and Jordan. The matrix is positive definite, so it needs no pivoting. */
static void invert(matrix of, int size)
{
    for (int pivot = 0; pivot < size; pivot++) {
        double scale = 1 / of[pivot][pivot];
        of[pivot][pivot] = 1;
        for (int j = 0; j < size; j++)
            of[pivot][j] *= scale;
        for (int i = 0; i < size; i++) {
            if (i == pivot)
                continue;
            double factor = of[i][pivot];
            of[i][pivot] = 0;
            for (int j = 0; j < size; j++)
                of[i][j] -= factor * of[pivot][j];
        }
    }
}

struct problem {
    const struct fit *fit;
    double mean_w, spread_w2; /* of a state's power, before any reading */
    double noise_w2;          /* of a reading */
};

/* Solves for one timing. Returns the sum of the squared residuals. */
static double solve_at(const struct problem *problem, int width, int lag,
                       struct fit_solution *solution)
{
    const struct fit *fit = problem->fit;
    double noise_w2 = problem->noise_w2;
    int size = fit->state_count;
    double pull[MAX_STATES];
    for (int i = 0; i < size; i++) {
        const struct by_lag *row = row_of(fit, i, width);
        for (int j = 0; j <= i; j++)
            solution->covariance_w2[i][j] = solution->covariance_w2[j][i] =
                row[j].at[lag] / noise_w2;
        solution->covariance_w2[i][i] += 1 / problem->spread_w2;
        pull[i] = row[i + 1].at[lag] / noise_w2 + problem->mean_w / problem->spread_w2;
    }
    invert(solution->covariance_w2, size);
    double residual_w2 = fit->squares_w2;
    double *power_w = solution->power_w;
    for (int i = 0; i < size; i++) {
        const struct by_lag *row = row_of(fit, i, width);
        power_w[i] = 0;
        for (int j = 0; j < size; j++)
            power_w[i] += solution->covariance_w2[i][j] * pull[j];
        residual_w2 += power_w[i] * (row[i].at[lag] * power_w[i] - 2 * row[i + 1].at[lag]);
        for (int j = 0; j < i; j++)
            residual_w2 += 2 * power_w[i] * row[j].at[lag] * power_w[j];
    }
    return residual_w2;
}

/* The lowest point of some scores, each of which is twice the negative logarithm of a likelihood.
 */
struct minimum {
    int index;       /* the nearest that has two neighbours, */
    double shift;    /* and how many steps from there */
    double variance; /* in steps */
    double score;
};

/* By a parabola through the lowest and its neighbours. */
static struct minimum find_minimum(const double *scores, int count, double most_variance)
{
    int best = 0;
    for (int i = 0; i < count; i++)
        best = scores[i] < scores[best] ? i : best;
    int middle = best + (best == 0) - (best == count - 1);
    double slope = (scores[middle + 1] - scores[middle - 1]) / 2;
    double curvature =
        fmax((scores[middle + 1] + scores[middle - 1]) / 2 - scores[middle], 1 / most_variance);
    double shift = confined(-slope / (2 * curvature), -1, 1);
    return (struct minimum){middle, shift, 1 / curvature,
                            scores[middle] + (slope + curvature * shift) * shift};
}

/* The powers may be off by any multiple of the way from one set to another, with this variance. */
static void add_doubt(struct fit_solution *solution, const double *from_w, const double *to_w,
                      double variance, int size)
{
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            solution->covariance_w2[i][j] +=
                variance * (to_w[i] - from_w[i]) * (to_w[j] - from_w[j]);
}

/* At its best lag, by a parabola again. */
static void solve_width(const struct problem *problem, int width, struct minimum lag,
                        struct fit_solution *solution)
{
    int size = problem->fit->state_count;
    double before_w[MAX_STATES];
    double after_w[MAX_STATES];
    solve_at(problem, width, lag.index - 1, solution);
    memcpy(before_w, solution->power_w, sizeof before_w);
    solve_at(problem, width, lag.index + 1, solution);
    memcpy(after_w, solution->power_w, sizeof after_w);
    solve_at(problem, width, lag.index, solution);
    for (int i = 0; i < size; i++) {
        double bend_w = after_w[i] + before_w[i] - 2 * solution->power_w[i];
        solution->power_w[i] += (after_w[i] - before_w[i] + bend_w * lag.shift) * lag.shift / 2;
    }
    add_doubt(solution, before_w, after_w, lag.variance / 4, size);
}

/* Finds each width's best lag, and sets the noise to what the best of all leaves over. */
static void find_lags(struct problem *problem, struct minimum *lags, struct fit_solution *scratch)
{
    const struct fit *fit = problem->fit;
    double residuals_w2[FIT_TIMINGS];
    for (int timing = 0; timing < FIT_TIMINGS; timing++)
        residuals_w2[timing] = solve_at(problem, timing / FIT_LAGS, timing % FIT_LAGS, scratch);
    double least_w2 = INFINITY;
    for (int first = 0; first < FIT_TIMINGS; first += FIT_LAGS)
        least_w2 = fmin(least_w2, find_minimum(residuals_w2 + first, FIT_LAGS, 1).score);
    least_w2 = fmax(least_w2, problem->noise_w2 * fit->weight);
    double usual_w2 = fmin(least_w2, pow(USUAL_NOISE * problem->mean_w, 2) * fit->weight);
    problem->noise_w2 = least_w2 / (fit->count - fit->state_count) +
                        usual_w2 / READINGS_WITHIN_NOISE +
                        (least_w2 - usual_w2) / READINGS_BEYOND_NOISE;
    for (int width = 0; width < FIT_WIDTHS; width++) {
        double scores[FIT_LAGS];
        for (int lag = 0; lag < FIT_LAGS; lag++)
            scores[lag] = residuals_w2[width * FIT_LAGS + lag] / problem->noise_w2 +
                          pow(fit_lags_s.at[lag] / LAG_SPREAD_S, 2);
        lags[width] = find_minimum(scores, FIT_LAGS, pow(LAG_SPREAD_S / LAG_STEP_S, 2));
    }
}

/* Gives `one` this share of the mixture. What the two differ by joins the uncertainty. */
static void mix_in(struct fit_solution *mixture, struct fit_solution *one, double share, int size)
{
    for (int i = 0; i < size; i++)
        one->power_w[i] -= mixture->power_w[i];
    for (int i = 0; i < size; i++) {
        mixture->power_w[i] += share * one->power_w[i];
        for (int j = 0; j < size; j++)
            mixture->covariance_w2[i][j] +=
                share * (one->covariance_w2[i][j] - mixture->covariance_w2[i][j] +
                         (1 - share) * one->power_w[i] * one->power_w[j]);
    }
}

static void mix_widths(const struct problem *problem, const struct minimum *lags,
                       struct fit_solution *mixture, struct fit_solution *one)
{
    int size = problem->fit->state_count;
    double powers_w[FIT_WIDTHS][MAX_STATES];
    double least_score = INFINITY;
    for (int width = 0; width < FIT_WIDTHS; width++) {
        solve_width(problem, width, lags[width], one);
        memcpy(powers_w[width], one->power_w, sizeof one->power_w);
        least_score = fmin(least_score, lags[width].score);
    }
    memset(mixture, 0, sizeof *mixture);
    double sum = 0;
    for (int width = 0; width < FIT_WIDTHS; width++) {
        double weight = exp((least_score - lags[width].score) / 2) *
                        (width == STATED_WIDTH ? STATED_WIDTH_ODDS : 1);
        if (!(weight > 0))
            continue;
        solve_width(problem, width, lags[width], one);
        /* One that is not stated may lie towards a neighbour, as far as its misfit allows. */
        for (int next = width - 1; width != STATED_WIDTH && next <= width + 1; next += 2) {
            if (next < 0 || next == FIT_WIDTHS)
                continue;
            double way = 1 / (1 + sqrt(fmax(lags[next].score, 1) / fmax(lags[width].score, 1)));
            add_doubt(one, powers_w[width], powers_w[next], way * way, size);
        }
        sum += weight;
        mix_in(mixture, one, weight / sum, size);
    }
}

void fit_solve(const struct fit *fit, double mean_w, double most_w, struct fit_result *result)
{
    struct problem problem = {fit, mean_w, most_w * most_w / 4, pow(LEAST_NOISE * mean_w, 2)};
    struct fit_solution *scratch = &result->as_stated;
    struct minimum lags[FIT_WIDTHS];
    find_lags(&problem, lags, scratch);
    mix_widths(&problem, lags, &result->best, scratch);

    /* A late sensor looks like work that starts late in its window, so neither is ruled out. */
    struct minimum lag = lags[STATED_WIDTH];
    double steps = confined(lag.index + lag.shift - STATED_LAG, -1, 1);
    solve_width(&problem, STATED_WIDTH, (struct minimum){FIT_LAGS / 2, .shift = steps},
                &result->as_stated);
    struct fit_solution *best = &result->best;
    add_doubt(best, best->power_w, result->as_stated.power_w, 1.0 / 4, fit->state_count);

    double possible_w[MAX_STATES];
    for (int i = 0; i < fit->state_count; i++)
        possible_w[i] = confined(best->power_w[i], 0, most_w);
    add_doubt(best, best->power_w, possible_w, 1, fit->state_count);
    memcpy(best->power_w, possible_w, (size_t)fit->state_count * sizeof *possible_w);
    result->level_sd_w = sqrt(problem.noise_w2 / fit->weight);
}
