/* Lanczos kernels of radius r = 3 and 4 without sines or a division. With t = d * d,
 *
 *     sinc(d) sinc(d / r) = (1 - t)(4 - t) ... (r*r - t) * (r*r - t) * P(2t / (r*r) - 1)
 *
 * so the zeros are exact. These are the coefficients of P, highest first: a weighted least-squares
 * fit at Chebyshev nodes, which leaves the kernel within 1e-7.
 */
static const float LANCZOS_FIT[2][9] = {
    {2.28726962e-07, -1.50209959e-06, 8.64547719e-06, -4.16038034e-05, 1.56048387e-04,
     -4.36949342e-04, 8.52700560e-04, -1.02457270e-03, 5.64168645e-04},
    {6.02862154e-08, -2.85141296e-07, 1.12650286e-06, -3.90957423e-06, 1.06527246e-05,
     -2.17656898e-05, 3.12556220e-05, -2.79051616e-05, 1.15462361e-05},
};
