package tokenometer

import "context"

type tool struct {
	name, description, schema string
	run                       func(meter, context.Context, arguments) (any, error)
}

// The schemas are both what callers see and what checkArguments enforces, limits included.
const (
	textSchema     = `{"type":"string","minLength":1,"maxLength":1000000}`
	modelSchema    = `{"type":"string","minLength":1,"maxLength":200}`
	formatSchema   = `{"type":"string","enum":["json","yaml","xml","markdown","text"]}`
	providerSchema = `{"type":"string","enum":["anthropic","cohere","google","mistral","openai"]}`
	sideSchema     = `{"type":"number","exclusiveMinimum":0,"maximum":1000000}`
	dollarsSchema  = `{"type":"number","exclusiveMinimum":0}`
	outputTokens   = `"outputTokens":{"type":"integer","minimum":0,"maximum":1000000000000}`
	oneText        = `"text":` + textSchema + `,"model":` + modelSchema + `,"format":` + formatSchema
)

func object(required, properties string) string {
	return `{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`
}

func matrixSchema(mostModels string) string {
	return object(`"text","models"`, `"text":`+textSchema+
		`,"models":{"type":"array","items":`+modelSchema+`,"minItems":1,"maxItems":`+mostModels+`}`+
		`,"formats":{"type":"array","items":`+formatSchema+`,"minItems":1,"maxItems":10}`)
}

func tools() []tool {
	image := object(`"width","height"`, `"width":`+sideSchema+`,"height":`+sideSchema+`,"detail":{"type":"string","enum":["low","high","auto"]}`)
	return []tool{
		{"estimate_cost", "Count a text's tokens offline and price them in USD for a model. format converts the text first.",
			object(`"text","model"`, oneText+","+outputTokens), meter.estimateCost},
		{"estimate_cost_matrix", "Compare a text's tokens and input cost across models and formats, offline.",
			matrixSchema("500"), meter.estimateMatrix},
		{"count_tokens_empirical", "Count a text's tokens with the provider's own counter. Needs its API key, except for OpenAI.",
			object(`"text","model"`, oneText), meter.countEmpirical},
		{"count_tokens_empirical_matrix", "Count a text's tokens with the providers' own counters, across models and formats.",
			matrixSchema("64"), meter.countEmpiricalMatrix},
		{"get_model_info", "Get a model's prices per 1,000 tokens, context window and output limit.",
			object(`"model"`, `"model":`+modelSchema), meter.modelInfo},
		{"list_models", "List the known models and their limits.",
			`{"type":"object","properties":{"provider":` + providerSchema + `,"capability":{"type":"string","minLength":1,"description":"Ignored"}}}`,
			meter.listModels},
		{"get_rates_version", "Get the date of the price data.",
			`{"type":"object","properties":{},"additionalProperties":false}`, meter.ratesVersion},
		{"estimate_vision_cost", "Estimate the tokens of images from their sizes in pixels, and their cost if a model is given.",
			object(`"provider","images"`, `"provider":`+providerSchema+`,"images":{"type":"array","items":`+image+`,"minItems":1,"maxItems":10000},"model":`+modelSchema),
			meter.estimateVision},
		{"budget_check", "Check a prompt against maxCostUsd, maxTokens or both, and against the model's context window.",
			object(`"text","model"`, oneText+`,"maxCostUsd":`+dollarsSchema+`,"maxTokens":{"type":"integer","minimum":1},`+outputTokens), meter.checkBudget},
		{"measure_latency", "Measure a model's time to first token and speed with paid requests. Refuses a run that could cost over maxCostUsd.",
			object(`"model","prompt"`, `"model":`+modelSchema+`,"prompt":`+textSchema+
				`,"trials":{"type":"integer","minimum":1,"maximum":10,"default":3}`+
				`,"maxTokens":{"type":"integer","minimum":1,"maximum":4096,"default":200}`+
				`,"maxCostUsd":{"type":"number","exclusiveMinimum":0,"default":5}`), meter.measureLatency},
	}
}
