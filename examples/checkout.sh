#!/usr/bin/env bash
# One checkout, from hold to payment to refund, against a running node. Needs curl and jq.
# Set FIRSTCOME_URL for another address, and FIRSTCOME_KEY to an admin key if the node has keys.
set -euo pipefail

url=${FIRSTCOME_URL:-http://127.0.0.1:8080}
event=checkout-example-$RANDOM

# call METHOD PATH [BODY [KEY]] prints the answer, which may be a refusal. curl repeats the request
# after a 500, a 503 or a timeout; that is safe because every order has a key.
call() {
    local answer
    answer=$(curl --silent --show-error --max-time 20 --retry 5 --request "$1" "$url$2" \
        --header "Authorization: Bearer ${FIRSTCOME_KEY-}" \
        ${3:+--data "$3"} ${4:+--header "Idempotency-Key: $4"}) || return
    jq --slurp --compact-output 'last // empty' <<<"$answer"
}

# expect OUTCOME STEP ANSWER goes on only if the answer has that code or status.
expect() {
    local outcome
    outcome=$(jq --raw-output '.code // .status' <<<"$3")
    printf '%-40s %s\n' "$2" "$outcome"
    [[ $outcome == "$1" ]] || {
        echo "expected $1: $3" >&2
        exit 1
    }
}

order_for() {
    local order
    order=$(jq --null-input --arg customer "$1" '{customer: $customer, lines: [{sku: "270"}]}')
    call POST "/v1/events/$event/orders" "$order" "$2"
}

settings=$(jq --null-input --arg id "$event" \
    '{id: $id, items: [{sku: "270", stock: 1}], hold_seconds: 600, rehearsal: true}')
expect ACTIVE "One pair goes on sale" "$(call POST /v1/events "$settings")"
trap 'call DELETE "/v1/events/$event"' EXIT

hold=$(order_for kim cart-881)
expect HELD "Kim orders it" "$hold"
order=/v1/orders/$(jq --raw-output .id <<<"$hold")

expect HELD "Kim's double click gets the same order" "$(order_for kim cart-881)"
expect all_held "Lee is too late, for now" "$(order_for lee cart-882)"
expect HELD "Kim gets more time to pay" "$(call POST "$order/extend" '{"seconds": 900}')"
expect CONFIRMED "Kim pays" "$(call POST "$order/confirm" '{"reference": "pay-1"}')"
expect reference_mismatch "A second payment is to be refunded" \
    "$(call POST "$order/confirm" '{"reference": "pay-2"}')"
expect CANCELLED "Kim returns the pair" "$(call POST "$order/cancel")"
expect HELD "Lee tries again" "$(order_for lee cart-882)"
