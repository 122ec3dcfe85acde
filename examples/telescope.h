/* A small made-up API. The README's picture of the pages comes from it. */
#include <stdint.h>

/**
 * \defgroup EXPOSURES Exposures
 * Pointing the telescope and taking pictures.
 * @{
 */

/** What a call reports. */
typedef enum {
    SCOPE_OK,             /**< The call worked. */
    SCOPE_CLOUDS = 700,   /**< The sky is covered. */
    SCOPE_BELOW_HORIZON   /**< The target has not risen. */
} ScopeStatus;

/** An open telescope. */
typedef struct Scope_st *Scope;

/** A place in the sky. */
typedef struct {
    double ascension;   /**< In hours. */
    double declination; /**< In degrees. */
} ScopePoint;

/** One picture for ::scopeExpose to take. */
typedef struct {
    uint8_t filter;   /**< The slot in the filter wheel. */
    uint16_t gain;    /**< In tenths of a decibel. */
    float seconds;    /**< How long the shutter stays open. */
    uint8_t byNumber; /**< Which member of \p target is set. */
    /** What to look at. */
    union {
        ScopePoint point; /**< Any place. */
        uint32_t number;  /**< An object of the catalogue. */
    } target;
    void *pixels; /**< Receives the picture. */
} ScopeExposure;

/**
 * \brief Takes a picture.
 * \param scope    - The telescope to use
 * \param exposure - What to take
 * \return ::SCOPE_OK, ::SCOPE_CLOUDS, ::SCOPE_BELOW_HORIZON
 */
ScopeStatus scopeExpose(Scope scope, const ScopeExposure *exposure);

/** @} */
