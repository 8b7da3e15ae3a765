package serve_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/serve"
)

// repeated joins what a format gives for each number from 1 to count.
func repeated(count int, separator, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, separator)
}

func wantAnswer(t *testing.T, h http.Handler, body string, status int, phrase string) {
	t.Helper()
	if got := post(h, "/predict", body); got.Code != status || !strings.Contains(got.Body.String(), phrase) {
		t.Errorf("%.100s gave %d %s, want %d and %s", body, got.Code, got.Body, status, phrase)
	}
}

func TestJSONSeriesAreReadWithNoGuessing(t *testing.T) {
	set := loaded(t, "day;shop;sales\n"+repeated(28, "\n", "2020-01-%02d;a;5,%02[1]d\n2020-01-%02[1]d;b;6,%02[1]d"), data.Series, data.Options{Window: 3})
	_, m := served(t, "gru", set, "2")
	h := serve.NewHandler(m, serve.Limits{})
	for body, file := range map[string]string{
		`[5.121, 5.122, 5.123]`:     "5.1210\n5.1220\n5.1230",
		`["5,121", 5.122, 5123e-3]`: "5.1210\n5.1220\n5.1230",
		`[5.1, 5.3, null, 5.123]`:   "5.1\n5.3\nNA\n5.1230",
		"[" + repeated(3, ",", `{"day": "2021-01-0%d", "sales": 5.12%[1]d}`) + "]":               "5.1210\n5.1220\n5.1230",
		"[" + repeated(3, ",", `{"day": "2021-01-0%d", "sales": 5.12%[1]d, "app": "2.1"}`) + "]": "5.1210\n5.1220\n5.1230",
		`[{"a": 3, "sales": 5.1}, {"a": 2, "sales": 5.2}, {"a": 1, "sales": 5.3}]`:               "5.1\n5.2\n5.3",
		`[{"a": "", "sales": 5.1}, {"a": "", "sales": 5.2}, {"a": "Total", "sales": 5.3}]`:       "5.1\n5.2\n5.3",
	} {
		want := must(m.PredictSeries(strings.NewReader("sales\n" + file))).Numbers[0]
		got := string(predictions(t, h, `{"series": `+body+"}")[0].Prediction)
		if !agree(got, fmt.Sprint(want)) || want < 4 || want > 7 {
			t.Errorf("%s gave %s, want %v", body, got, want)
		}
	}
	wantAnswer(t, h, `{"series": [5.1, 5.2, "5.3"]}`, 400, "must have the mark ','")
	wantAnswer(t, h, `{"series": [5.1, 5.2, 5.3, null]}`, 200, "from row 2 to row 4")
	wantAnswer(t, h, "shop,sales\na,5\na,5\na,5\nb,6\n", 200, "not forecast: b")
}

func TestJSONRatingsGoByName(t *testing.T) {
	h := handlerOf(t, finished("ratings"), serve.Limits{})
	const row = `{"rating": 2, "item": "i0", "user": "ann"}`
	wantAnswer(t, h, `{"rows": [{"score": 2, "movie": "i0", "user_id": 3}]}`, 200, `"input":"3"`)
	wantAnswer(t, h, `{"rows": [{"rating": 2, "show": "i0", "viewer": 3}]}`, 400, "viewer")
	wantAnswer(t, h, `{"rows": [`+row+","+row+`, {"rating": 2, "item": "i0", "user": "Sum"}]}`, 200, `"input":"Sum"`)
	const customer = `{"customer": %q, "item": "i0", "rating": 2}`
	wantAnswer(t, h, fmt.Sprintf(`{"rows": [`+customer+","+customer+","+customer+"]}", "a", "b", "total"), 200, `"input":"total"`)
}

func TestTablesTakeNumbersAsInfoDescribesThem(t *testing.T) {
	file := "a,b,c,size,note,y\n" + repeated(20, "\n", "%d.5,1%[1]d.5,2%[1]d.5,1,x,%[1]d.25\n%[1]d.7,1%[1]d.7,2%[1]d.7,2,z,%[1]d.75")
	_, m := served(t, "mlp", loaded(t, file, data.Table, data.Options{Target: "y", Columns: map[string]string{"size": "categories", "note": "ignore"}}), "2")
	h := serve.NewHandler(m, serve.Limits{})
	info := httptest.NewRecorder()
	h.ServeHTTP(info, httptest.NewRequest("GET", "/info", nil))
	if !strings.Contains(info.Body.String(), `"shape":[-1,4]`) {
		t.Errorf("got %s, want four columns", info.Body)
	}
	want := post(h, "/predict", `{"inputs": [[5.123, 1.5, 2.5, 2]]}`).Body.String()
	wantAnswer(t, h, `{"rows": [{"a": 5.123, "b": "1.5", "c": 2.5, "size": 2}]}`, 200, want)
	// The cells with commas must not make 5123 of the number.
	wantAnswer(t, h, `{"rows": [{"a": 5.123, "b": "1,5", "c": "2,5", "size": 2}]}`, 400, "decimal mark")
}
